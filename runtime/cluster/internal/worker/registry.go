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

	"github.com/topoc-dev/topoc/internal/nats/bucket"
	"github.com/topoc-dev/topoc/internal/nats/natserr"
)

const (
	recordKey       = "record"
	defaultReplicas = 3
	// requestTimeout is short, since a request made during an election gets no answer.
	requestTimeout = 2 * time.Second
	// setupTimeout leaves time for a new stream's first election.
	setupTimeout = 5 * time.Second

	// What the buckets reserve in an account that demands a size. A cluster counts a
	// value together with the one that it replaces.
	recordSize, leasesSize = 1 << 20, 256 << 10
)

// A registry is a job's record and leases.
type registry struct {
	*session
	js              jetstream.JetStream
	parent          *Parent // nil without
	name            string  // the job's, as one token of a subject
	domain          string  // that JetStream says it is in
	replicas        int
	leaseTTL        time.Duration
	records, leases jetstream.KeyValue
}

func openRegistry(ctx context.Context, nc *nats.Conn, o Options, leaseTTL time.Duration, log *slog.Logger) (*registry, error) {
	js, err := o.jetStream(nc)
	if err != nil {
		return nil, err
	}
	g := &registry{session: newSession(nc, log), js: js, parent: o.Parent, name: bucket.Token(o.Job), replicas: o.Replicas, leaseTTL: leaseTTL}
	err = g.persist(ctx, func(ctx context.Context) (err error) {
		ctx, cancel := context.WithTimeout(ctx, setupTimeout)
		defer cancel()
		account, err := js.AccountInfo(ctx)
		if o.Domain != "" && natserr.IsJetStreamOff(err) {
			return fmt.Errorf("no JetStream answers this account in the domain %q; check its name, and the leaf links that lead to it", o.Domain)
		}
		if err != nil {
			return err
		}
		g.domain = account.Domain
		if g.records, err = g.openBucket(ctx, "job", 0, recordSize); err != nil {
			return err
		}
		g.leases, err = g.openBucket(ctx, "leases", leaseTTL, leasesSize)
		return err
	})
	return g, err
}

func (o Options) jetStream(nc *nats.Conn) (jetstream.JetStream, error) {
	if o.Domain == "" {
		return jetstream.New(nc)
	}
	return jetstream.NewWithDomain(nc, o.Domain)
}

func (g *registry) maker() bucket.Maker {
	return bucket.Maker{JS: g.js, Replicas: cmp.Or(g.replicas, defaultReplicas), Log: g.log}
}

// openBucket settles the number of replicas too.
func (g *registry) openBucket(ctx context.Context, kind string, ttl time.Duration, size int64) (jetstream.KeyValue, error) {
	name, maker := "topoc-"+kind+"-"+g.name, g.maker()
	kv, replicas, err := maker.KeyValue(ctx, name, ttl, size)
	if g.replicas == 0 && natserr.IsNotClustered(err) {
		maker.Replicas = 1
		kv, replicas, err = maker.KeyValue(ctx, name, ttl, size)
	}
	if err == nil {
		g.replicas = replicas
	}
	return kv, err
}

// site names this JetStream by its domain, or else by the record. Without a domain
// it is seldom linked to another, so a bucket that exists is left as it is.
func (g *registry) site(r *record) bucket.Site {
	if !bucket.SupportsSites(g.nc) {
		return bucket.Site{}
	}
	if g.domain != "" {
		return bucket.Site{Name: bucket.Token(g.domain), Adopts: true}
	}
	return bucket.Site{Name: r.Site}
}

// get returns the revision 0 for a key that is missing.
func get[T any](ctx context.Context, kv jetstream.KeyValue, key string) (value T, revision uint64, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	entry, err := kv.Get(ctx, key)
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		return value, 0, nil
	}
	if err != nil {
		return value, 0, err
	}
	if err := json.Unmarshal(entry.Value(), &value); err != nil {
		return value, 0, fmt.Errorf("key %s of bucket %s is %w: %w", key, kv.Bucket(), errUnreadable, err)
	}
	return value, entry.Revision(), nil
}

// put fails with a conflict unless the key is at the revision, or is missing and that is 0.
func put[T any](ctx context.Context, kv jetstream.KeyValue, key string, value T, revision uint64) (uint64, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return 0, err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if revision == 0 {
		return kv.Create(ctx, key, data)
	}
	return kv.Update(ctx, key, data, revision)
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
	if r.revision, err = put(ctx, g.records, recordKey, r, r.revision); err == nil {
		g.parent.announce()
	}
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
	Child   string `json:"child,omitempty"` // see [Parent]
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
