package jetstream

import (
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
)

// A Message is what a stream holds at one sequence. It is the same when it is
// read again after a crash.
type Message struct {
	Stream   string
	Sequence uint64
	Time     time.Time // when the server stored it
	Subject  string
	Header   nats.Header
	Data     []byte
}

// isServerMarker reports whether the server wrote m in place of a subject's last
// message, which had expired or was deleted or purged.
func isServerMarker(m Message) bool {
	return len(m.Data) == 0 && m.Header.Get("Nats-Marker-Reason") != ""
}

func isKeyValueMarker(m Message) bool {
	return len(m.Data) == 0 && m.Header.Get("KV-Operation") != ""
}

// A BadMessage is a message that could not be decoded. It is also the error that
// ends a run with no [OnBadMessage] handler.
type BadMessage struct {
	Message
	Err error
}

// Error returns the place and the cause.
func (b BadMessage) Error() string {
	return fmt.Sprintf("message %d of stream %s, on %q: %v", b.Sequence, b.Stream, b.Subject, b.Err)
}

// Unwrap returns the cause.
func (b BadMessage) Unwrap() error { return b.Err }
