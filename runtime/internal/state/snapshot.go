package state

import (
	"time"
	"unsafe"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/internal/wire"
)

// Save writes the entries that were added, handed out or removed since the last
// Save or the restore. No call may be holding a *V.
func (k *Keyed[K, V]) Save(j *checkpoint.Journal) error {
	s := &k.store
	s.entries.sweep()
	return s.save(j, &s.changes, func(data []byte, p place) ([]byte, error) {
		return s.spec.Value.Append(*s.entries.value(p), data)
	})
}

// SaveRenewals is Save for the keys that have a time of renewal, with that time as their value.
func (k *Keyed[K, V]) SaveRenewals(j *checkpoint.Journal) error {
	return k.store.save(j, &k.renewals.changes, func(data []byte, p place) ([]byte, error) {
		return appendTime(data, k.renewals.of(p).at), nil
	})
}

// Save writes the pending times that were set, changed or ended since the last Save or the restore.
func (t *Timers[K]) Save(j *checkpoint.Journal) error {
	return t.store.save(j, &t.store.changes, func(data []byte, p place) ([]byte, error) {
		return appendTime(data, t.store.entries.value(p).at), nil
	})
}

func appendTime(data []byte, at int64) []byte { return wire.AppendTime(data, time.Unix(0, at).UTC()) }

// save writes the changes of a stored state that has the store's keys.
func (s *store[K, V]) save(j *checkpoint.Journal, c *changes[K], appendValue func([]byte, place) ([]byte, error)) error {
	appendKey := s.spec.Key.Append
	return c.save(j, appendKey, func(group []change) error {
		s.prefetch(group)
		for _, entry := range group {
			data, err := appendKey(s.entries.key(entry.place), j.Buffer(entry.kind))
			if err != nil {
				return err
			}
			if data, err = appendValue(data, entry.place); err != nil {
				return err
			}
			j.Put(entry.kind, data)
		}
		return nil
	})
}

// prefetch reads some entries, so that their cache misses overlap.
func (s *store[K, V]) prefetch(group []change) {
	var touched byte
	for _, entry := range group {
		slab := &s.entries.slabs[entry.slab]
		touched |= firstByte(&slab.keys[entry.offset]) | firstByte(&slab.values[entry.offset])
	}
	s.touched = touched
}

func firstByte[T any](of *T) byte {
	if unsafe.Sizeof(*of) == 0 {
		return 0
	}
	return *(*byte)(unsafe.Pointer(of))
}
