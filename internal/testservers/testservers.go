// Package testservers has what the real servers of the tests have in common. The packages
// under it run Kafka, PostgreSQL and Python, which .ci/with-servers installs and names in
// environment variables.
package testservers

import (
	"crypto/rand"
	"os"
	"strings"
	"testing"
)

// Loopback is where the servers listen.
const Loopback = "127.0.0.1"

// RequireVar is the environment variable that makes a missing server a failure.
const RequireVar = "TOPOC_REQUIRE_SERVERS"

// Need returns the value of an environment variable. Without one it skips the test.
func Need(t testing.TB, variable, what string) string {
	t.Helper()
	value := os.Getenv(variable)
	if value == "" {
		end := t.Skipf
		if os.Getenv(RequireVar) != "" {
			end = t.Fatalf
		}
		end("needs %s, and %s is not set; run .ci/with-servers go test ./...", what, variable)
	}
	return value
}

// UniqueName returns a name of small letters and digits that no other test has.
func UniqueName() string { return "t" + strings.ToLower(rand.Text()[:12]) }
