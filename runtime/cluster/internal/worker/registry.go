package worker

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/topoc-dev/topoc/runtime/internal/natserr"
)

const (
	recordKey       = "record"
	defaultReplicas = 3
	// requestTimeout is short, since a request made during an election gets no answer.
	requestTimeout = 2 * time.Second
	// setupTimeout leaves time for a new stream's first election.
	setupTimeout = 5 * time.Second
)

// A registry is a job's record and leases.
type registry struct {
	*session
	js              jetstream.JetStream
	name            string // the job's, as one token of a subject
	replicas        int
	leaseTTL        time.Duration
	records, leases jetstream.KeyValue
}

func openRegistry(ctx context.Context, nc *nats.Conn, o Options, leaseTTL time.Duration, log *slog.Logger) (*registry, error) {
	js, err := jetstream.New(nc)
	if err != nil {
		return nil, err
	}
	g := &registry{session: newSession(nc, log), js: js, name: token(o.Job), replicas: o.Replicas, leaseTTL: leaseTTL}
	err = g.persist(ctx, func(ctx context.Context) (err error) {
		ctx, cancel := context.WithTimeout(ctx, setupTimeout)
		defer cancel()
		if _, err := js.AccountInfo(ctx); err != nil {
			return err
		}
		if g.records, err = g.openBucket(ctx, "job", 0); err != nil {
			return err
		}
		g.leases, err = g.openBucket(ctx, "leases", leaseTTL)
		return err
	})
	return g, err
}

// openBucket settles the number of replicas too.
func (g *registry) openBucket(ctx context.Context, kind string, ttl time.Duration) (jetstream.KeyValue, error) {
	bucket := "topoc-" + kind + "-" + g.name
	// This is the stream that CreateKeyValue would make, but without direct
	// reads: those may come from a replica that lags, and show a live worker as lost.
	config := jetstream.StreamConfig{
		Name: "KV_" + bucket, Subjects: []string{"$KV." + bucket + ".>"},
		MaxMsgsPerSubject: 1, MaxAge: ttl, Replicas: cmp.Or(g.replicas, defaultReplicas),
		Discard: jetstream.DiscardNew, AllowRollup: true, DenyDelete: true,
	}
	stream, err := g.js.Stream(ctx, config.Name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		stream, err = g.js.CreateStream(ctx, config)
		if g.replicas == 0 && natserr.IsNotClustered(err) {
			config.Replicas = 1
			stream, err = g.js.CreateStream(ctx, config)
		}
		if err != nil {
			return nil, fmt.Errorf("creating bucket %s with %d replicas: %w", bucket, config.Replicas, err)
		}
	}
	if err != nil {
		return nil, err
	}
	found := stream.CachedInfo().Config
	if found.MaxAge != ttl || found.MaxMsgsPerSubject != 1 || found.AllowDirect {
		return nil, fmt.Errorf("bucket %s was made with other settings; it needs history 1, a TTL of %v and no direct gets", bucket, ttl)
	}
	g.replicas = found.Replicas
	return g.js.KeyValue(ctx, bucket)
}

// get returns the revision 0 for a key that is missing.
func get[T any](ctx context.Context, bucket jetstream.KeyValue, key string) (value T, revision uint64, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	entry, err := bucket.Get(ctx, key)
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		return value, 0, nil
	}
	if err != nil {
		return value, 0, err
	}
	if err := json.Unmarshal(entry.Value(), &value); err != nil {
		return value, 0, fmt.Errorf("key %s of bucket %s is %w: %w", key, bucket.Bucket(), errUnreadable, err)
	}
	return value, entry.Revision(), nil
}

// put fails with a conflict unless the key is at the revision, or is missing and that is 0.
func put[T any](ctx context.Context, bucket jetstream.KeyValue, key string, value T, revision uint64) (uint64, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return 0, err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if revision == 0 {
		return bucket.Create(ctx, key, data)
	}
	return bucket.Update(ctx, key, data, revision)
}

func (g *registry) read(ctx context.Context) (*record, error) {
	r, revision, err := get[record](ctx, g.records, recordKey)
	if err == nil && r.Epoch.active() && len(r.Epoch.Members) != r.Spec.Workers {
		err = fmt.Errorf("the record in bucket %s is %w", g.records.Bucket(), errUnreadable)
	}
	r.revision = revision
	return &r, err
}

// write fails with a conflict if the record has changed since it was read.
func (g *registry) write(ctx context.Context, r *record) (err error) {
	r.revision, err = put(ctx, g.records, recordKey, r, r.revision)
	return err
}

// current reads the record, however many tries that takes.
func (g *registry) current(ctx context.Context) (*record, error) {
	return g.update(ctx, func(*record) bool { return false })
}

// update returns the record after change, which may be called many times.
func (g *registry) update(ctx context.Context, change func(*record) bool) (r *record, err error) {
	err = g.persist(ctx, func(ctx context.Context) (err error) {
		if r, err = g.read(ctx); err != nil || !change(r) {
			return err
		}
		return g.write(ctx, r)
	})
	return r, err
}

// A claim is the value of a lease.
type claim struct {
	Process string `json:"process"`
	Run     uint64 `json:"run"`
	// Ready says that the holder can begin the epoch that follows the one with the id After.
	Ready bool   `json:"ready"`
	After uint64 `json:"after"`

	revision uint64 // 0 for a free slot
}

func slotKey(slot int) string { return fmt.Sprint("slot.", slot) }

func (g *registry) claimOn(ctx context.Context, slot int) (claim, error) {
	c, revision, err := get[claim](ctx, g.leases, slotKey(slot))
	c.revision = revision
	return c, err
}

func (g *registry) claims(ctx context.Context, workers int) (claims []claim, err error) {
	for slot := range workers {
		c, err := g.claimOn(ctx, slot)
		if err != nil {
			return nil, err
		}
		claims = append(claims, c)
	}
	return claims, nil
}
