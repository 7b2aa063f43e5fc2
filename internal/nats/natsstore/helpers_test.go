package natsstore

import (
	"bytes"
	"errors"
	"log/slog"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/internal/nats/bucket"
)

var (
	quiet  = slog.New(slog.DiscardHandler)
	schema = checkpoint.Schema{Topology: "t", Components: []checkpoint.Component{
		{Name: "c", Tasks: 1, States: []checkpoint.State{{Name: "s", Type: "bytes"}}},
	}}
	noSavepoint checkpoint.SavepointRequest
	impatient   = limits{timeout: 200 * time.Millisecond, patience: 200 * time.Millisecond}
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got %v, want %v", err, want)
	}
}

func noise(size int) []byte {
	b := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(b)
	return b
}

func jetStream(t *testing.T, nc *nats.Conn) jetstream.JetStream {
	t.Helper()
	js, err := jetstream.New(nc)
	check(t, err)
	return js
}

// openPlain opens a bucket that has no site.
func openPlain(t *testing.T, js jetstream.JetStream, job string) (*Bucket, error) {
	return Open(t.Context(), bucket.Maker{JS: js, Log: quiet}, job, bucket.Site{})
}

func openBucket(t *testing.T, nc *nats.Conn, replicas int) *Bucket {
	t.Helper()
	b, err := Open(t.Context(), bucket.Maker{JS: jetStream(t, nc), Replicas: replicas, Log: quiet}, "job", bucket.Site{Name: "here"})
	check(t, err)
	return b
}

// begin starts an epoch as worker 0 does, importing from any folders.
func begin(t *testing.T, b *Bucket, epoch uint64, dirs ...string) checkpoint.Store {
	t.Helper()
	check(t, b.Fence(t.Context(), epoch))
	for _, dir := range dirs {
		check(t, b.Import(t.Context(), epoch, dir, noSavepoint))
	}
	s, err := b.Store(t.Context(), epoch)
	check(t, err)
	return s
}

// prepare writes the part of a checkpoint whose only state is data.
func prepare(t *testing.T, s checkpoint.Store, id uint64, data []byte) checkpoint.Manifest {
	t.Helper()
	part, err := checkpoint.WritePart(t.Context(), s, id, 0, []checkpoint.Section{{Kind: checkpoint.Value, Component: "c", State: "s", Data: data}})
	check(t, err)
	return checkpoint.Manifest{ID: id, Time: time.Now().UTC(), Schema: schema, Parts: []checkpoint.Part{part}}
}

func save(t *testing.T, s checkpoint.Store, id uint64, data string) checkpoint.Manifest {
	t.Helper()
	m := prepare(t, s, id, []byte(data))
	check(t, checkpoint.Commit(t.Context(), s, m))
	return m
}

func wantLatest(t *testing.T, s checkpoint.Store, id uint64, data string) {
	t.Helper()
	c, _, err := checkpoint.Latest(t.Context(), s, quiet)
	check(t, err)
	if c == nil || c.ID != id || !bytes.Equal(c.Sections[0].Data, []byte(data)) {
		t.Fatalf("the latest checkpoint in %s is %.100v, want %d with %.20q", s, c, id, data)
	}
}

func wantComplete(t *testing.T, s checkpoint.Store, want ...uint64) {
	t.Helper()
	got, err := s.Complete(t.Context())
	if check(t, err); !slices.Equal(got, want) {
		t.Fatalf("%s has checkpoints %v, want %v", s, got, want)
	}
}

// plant stores a message under a subject.
func plant(t *testing.T, b *Bucket, subject, data string) {
	t.Helper()
	in, err := b.intake(t.Context())
	check(t, err)
	_, err = b.js.Publish(t.Context(), in.Subject(subject), []byte(data))
	check(t, err)
}

func purge(t *testing.T, b *Bucket, subject string) {
	t.Helper()
	check(t, b.objects.Purge(t.Context(), jetstream.WithPurgeSubject(subject)))
}
