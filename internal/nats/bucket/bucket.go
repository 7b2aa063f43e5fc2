// Package bucket makes the JetStream streams behind a job's buckets, and checks
// those that exist already.
//
// They are the streams that the client's own calls would make, but without direct
// gets, which let a replica answer with old data.
package bucket

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// A Maker opens buckets, and makes those that are missing.
type Maker struct {
	JS       jetstream.JetStream
	Replicas int // of a new bucket
	Log      *slog.Logger
}

// KeyValue opens a bucket whose keys expire after ttl, or never if that is 0, and
// says how many replicas it has. A new one reserves size if the account demands a size.
func (m Maker) KeyValue(ctx context.Context, name string, ttl time.Duration, size int64) (_ jetstream.KeyValue, replicas int, _ error) {
	want := streamConfig("KV_" + name)
	want.Subjects, want.MaxAge, want.MaxMsgsPerSubject, want.DenyDelete = []string{"$KV." + name + ".>"}, ttl, 1, true
	found, err := m.open(ctx, want, share{atMost: size, unlimited: size, divisor: 16}, func(found jetstream.StreamConfig) error {
		return check(found, want)
	})
	if err != nil {
		return nil, 0, err
	}
	kv, err := m.JS.KeyValue(ctx, name)
	return kv, found.CachedInfo().Config.Replicas, err
}

func streamConfig(name string) jetstream.StreamConfig {
	return jetstream.StreamConfig{Name: name, Storage: jetstream.FileStorage, Discard: jetstream.DiscardNew, AllowRollup: true}
}

// open keeps the size, replicas and placement of a stream that an operator has made.
func (m Maker) open(ctx context.Context, want jetstream.StreamConfig, s share, accept func(jetstream.StreamConfig) error) (jetstream.Stream, error) {
	stream, err := m.JS.Stream(ctx, want.Name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		want.Replicas = max(1, m.Replicas)
		if stream, err = m.create(ctx, want, s); err != nil {
			return nil, fmt.Errorf("creating the stream %s with %d replicas: %w", want.Name, want.Replicas, err)
		}
	}
	if err != nil {
		return nil, err
	}
	found := stream.CachedInfo().Config
	if err := accept(found); err != nil || !found.AllowDirect {
		return stream, err
	}
	found.AllowDirect = false
	if stream, err = m.update(ctx, found); err != nil {
		return nil, fmt.Errorf("switching off allow_direct for the stream %s: %w", found.Name, err)
	}
	return stream, nil
}

// update reports a missing permission in place of the timeout that it causes.
func (m Maker) update(ctx context.Context, config jetstream.StreamConfig) (jetstream.Stream, error) {
	stream, err := m.JS.UpdateStream(ctx, config)
	if last := m.JS.Conn().LastError(); err != nil && IsDeniedUpdate(last) && strings.Contains(last.Error(), config.Name) {
		return nil, last
	}
	return stream, err
}

// IsDeniedUpdate reports whether err says that the login may not change a stream. A
// connection keeps that as its last error, but this package has dealt with it.
func IsDeniedUpdate(err error) bool {
	return errors.Is(err, nats.ErrPermissionViolation) && strings.Contains(err.Error(), ".API.STREAM.UPDATE.")
}
