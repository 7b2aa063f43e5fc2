package natsstore

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/nats-io/nats.go/jetstream"
)

// A store is the [checkpoint.Store] of one epoch.
type store struct {
	*Bucket
	epoch uint64
}

// current returns the pointer, if it is still this epoch's.
func (s *store) current(ctx context.Context) (p pointer, err error) {
	err = s.request(ctx, func(ctx context.Context) (err error) {
		if p, err = s.read(ctx); err != nil {
			return err
		}
		return p.allows(s.epoch)
	})
	return p, err
}

func (s *store) Complete(ctx context.Context) ([]uint64, error) {
	p, err := s.current(ctx)
	if err != nil {
		return nil, err
	}
	return p.ids(), nil
}

// PutPart looks at the fence first, to spare the work, and again at the end. A
// part that slips past it is never listed, and goes with the next prune.
func (s *store) PutPart(ctx context.Context, id uint64, worker int, chunks [][]byte) (string, error) {
	if _, err := s.current(ctx); err != nil {
		return "", err
	}
	name, err := s.put(ctx, id, fmt.Sprintf("part-%d", worker), chunks)
	if err == nil {
		_, err = s.current(ctx)
	}
	return name, err
}

func (s *store) Commit(ctx context.Context, id uint64, manifest []byte) error {
	return s.commit(ctx, id, manifest, stamp{})
}

// errLanded ends an update whose earlier try took effect.
var errLanded = errors.New("the commit has landed")

// commit also records shared, unless that is zero.
func (s *store) commit(ctx context.Context, id uint64, manifest []byte, shared stamp) error {
	name, err := s.put(ctx, id, manifestKind, [][]byte{manifest})
	if err != nil {
		return err
	}
	committed := entry{ID: id, Epoch: s.epoch, Manifest: name}
	_, err = s.update(ctx, func(p *pointer) error {
		if slices.Contains(p.Checkpoints, committed) {
			return errLanded
		}
		if err := p.allows(s.epoch); err != nil {
			return err
		}
		if last := newest(p.ids()); id <= last {
			return fmt.Errorf("checkpoint %d is complete already", last)
		}
		if p.Checkpoints = append(p.Checkpoints, committed); shared.ID != 0 {
			p.Shared = shared
		}
		return nil
	})
	if errors.Is(err, errLanded) {
		return nil
	}
	return err
}

func (s *store) Manifest(ctx context.Context, id uint64) ([]byte, error) {
	p, err := s.current(ctx)
	if err != nil {
		return nil, err
	}
	return s.manifestIn(ctx, p, id)
}

func (s *store) manifestIn(ctx context.Context, p pointer, id uint64) ([]byte, error) {
	e, listed := p.find(id)
	if !listed {
		return nil, fmt.Errorf("checkpoint %d: %w", id, fs.ErrNotExist)
	}
	return s.Part(ctx, id, e.Manifest)
}

func (s *store) Part(ctx context.Context, id uint64, name string) ([]byte, error) {
	if o, ok := ownerOf(name); !ok || o.id != id {
		return nil, fmt.Errorf("object %q: %w", name, fs.ErrNotExist)
	}
	return s.get(ctx, id, name, nil)
}

// Prune shortens the list first, so that what a crash leaves behind is garbage and not damage.
func (s *store) Prune(ctx context.Context, newest, previous uint64) error {
	p, err := s.update(ctx, func(p *pointer) error {
		p.Checkpoints = slices.DeleteFunc(p.Checkpoints, func(e entry) bool { return e.ID < newest && e.ID != previous })
		return p.allows(s.epoch)
	})
	if err != nil {
		return err
	}
	return s.purgeGarbage(ctx, p)
}

// purgeGarbage purges the parts and manifests that p has no use for.
func (s *store) purgeGarbage(ctx context.Context, p pointer) error {
	return s.purge(ctx, func(name string, o owner) bool { return !isSharedObject(name) && p.isGarbage(o) })
}

// purge purges subjects, which leaves no markers as deleting objects would. It spares what a reader holds.
func (s *store) purge(ctx context.Context, isGarbage func(name string, o owner) bool) error {
	subjects, err := s.subjects(ctx)
	if err != nil {
		return err
	}
	held, err := s.newestHeld(ctx, subjects)
	for _, subject := range subjects {
		name := s.nameIn(subject)
		if o, ok := ownerOf(name); err == nil && ok && o.id > held && isGarbage(name, o) {
			err = s.purgeSubject(ctx, subject)
		}
	}
	return err
}

func (b *Bucket) purgeSubject(ctx context.Context, subject string) error {
	return b.request(ctx, func(ctx context.Context) error { return b.objects.Purge(ctx, jetstream.WithPurgeSubject(subject)) })
}

// isGarbage reports whether no later pointer can list the objects of o. So it
// stays true however long the pruner is frozen before it acts.
func (p *pointer) isGarbage(o owner) bool {
	if e, listed := p.find(o.id); listed && e.Epoch == o.epoch {
		return false
	}
	return o.epoch < p.Epoch || o.epoch == p.Epoch && o.id < newest(p.ids())
}

func (b *Bucket) subjects(ctx context.Context) (subjects []string, err error) {
	err = b.request(ctx, func(ctx context.Context) error {
		info, err := b.objects.Info(ctx, jetstream.WithSubjectFilter(">"))
		if err == nil {
			subjects = slices.Sorted(maps.Keys(info.State.Subjects))
		}
		return err
	})
	return subjects, err
}

// DiscardAdvice tells a user how to make the bucket forget checkpoints.
func (b *Bucket) DiscardAdvice(ids []uint64) string {
	return fmt.Sprintf("remove the entries with the ids %v from the key %q of the bucket %s", ids, pointerKey, b.pointerBucket())
}
