package worker

import (
	"context"
	"log/slog"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/topoc-dev/topoc/internal/checkpoint"
)

// A Parent has the checkpoint folder locked, and moves its state to and from NATS itself.
type Parent struct {
	// Abort does what [engine.Config.Abort] does.
	Abort <-chan error
	// NoteCommit is told of each complete checkpoint before any commit hook is.
	NoteCommit func(ctx context.Context, id uint64) error

	// Child names this process to [Evict]. No other live process has that name.
	Child string
	// Announce tells every child, this one too, that the record or a lease has changed,
	// and News is where they hear of it. It only spares them the wait for their next poll.
	Announce func()
	News     <-chan struct{}
}

func (p *Parent) child() string {
	if p == nil {
		return ""
	}
	return p.Child
}

func (p *Parent) announce() {
	if p != nil {
		p.Announce()
	}
}

func (p *Parent) news() <-chan struct{} {
	if p == nil {
		return nil
	}
	return p.News
}

// Evict frees the slot of a child that has exited. Its name must not be given to
// another until Evict has returned.
//
// To the other workers that is the same as an expiry, and as safe: a lease keeps
// a successor away only while its holder may still act. Each delete names the revision
// that was read, so even one that arrives late cannot hit a successor's lease. If
// the child's very first claim is still on its way, that is left to expire.
func Evict(ctx context.Context, nc *nats.Conn, o Options, child string, log *slog.Logger) error {
	ttl := leaseTTL(ctx)
	ctx, cancel := context.WithTimeout(ctx, ttl)
	defer cancel()
	g, err := openRegistry(ctx, nc, o, ttl, log)
	if err != nil {
		return err
	}
	return g.persist(ctx, func(ctx context.Context) error {
		claims, err := g.claims(ctx, o.Workers)
		for slot, c := range claims {
			if c.revision != 0 && c.Child == child {
				return g.leases.Delete(ctx, slotKey(slot), jetstream.LastRevision(c.revision))
			}
		}
		return err
	})
}

// ParentAbort returns nil without a parent.
func (o Options) ParentAbort() <-chan error {
	if o.Parent == nil {
		return nil
	}
	return o.Parent.Abort
}

// openNotedStore is for worker 0. An epoch repeats the commit of the checkpoint that
// it restores, which the last epoch may have completed and not lived to note.
func (m *member) openNotedStore() (checkpoint.Store, error) {
	restored, err := m.checkpoints.Newest(m.ctx)
	if err == nil && restored != 0 {
		err = m.Parent.NoteCommit(m.ctx, restored)
	}
	if err != nil {
		return nil, err
	}
	store, err := m.checkpoints.Store(m.ctx, m.epoch)
	return notedStore{store, m.Parent}, err
}

// A notedStore tells a parent of its commits.
type notedStore struct {
	checkpoint.Store
	parent *Parent
}

func (s notedStore) Commit(ctx context.Context, id uint64, manifest []byte) error {
	if err := s.Store.Commit(ctx, id, manifest); err != nil {
		return err
	}
	return s.parent.NoteCommit(ctx, id)
}
