package natserr

import (
	"fmt"
	"log/slog"
	"slices"

	"github.com/nats-io/nats.go"
)

// OldestServer is the oldest release of nats-server that is supported and tested.
const OldestServer = "2.10.27"

// WarnIfOld logs a warning if the connection's server is older than [OldestServer].
// It says nothing while there is no server.
func WarnIfOld(log *slog.Logger, nc *nats.Conn) {
	if version := nc.ConnectedServerVersion(); isOld(version) {
		log.Warn("the NATS server is older than the oldest that is supported; upgrade it",
			"version", version, "oldest_supported", OldestServer)
	}
}

func isOld(version string) bool {
	numbers := parseVersion(version)
	return numbers != nil && slices.Compare(numbers, parseVersion(OldestServer)) < 0
}

func parseVersion(version string) []int {
	var major, minor, patch int
	if _, err := fmt.Sscanf(version, "%d.%d.%d", &major, &minor, &patch); err != nil {
		return nil
	}
	return []int{major, minor, patch}
}
