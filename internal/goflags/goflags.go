// Package goflags is for tests that run the go command in a module of their own.
package goflags

import (
	"os"
	"strings"
)

// ForTests returns a GOFLAGS that has none of the caller's choices but its compiler flags.
// With those, what the caller has compiled is found in the build cache.
func ForTests() string {
	flags := []string{"-buildvcs=false"}
	for flag := range strings.FieldsSeq(os.Getenv("GOFLAGS")) {
		if strings.HasPrefix(flag, "-gcflags=") {
			flags = append(flags, flag)
		}
	}
	return strings.Join(flags, " ")
}
