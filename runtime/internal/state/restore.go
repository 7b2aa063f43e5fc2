package state

import (
	"iter"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/internal/wire"
)

// Sections are what any number of tasks saved of one state. The data of each is good until the next.
type Sections = iter.Seq2[checkpoint.Section, error]

// Restore fills empty states, whose entries then count as saved. Each entry goes to
// the owner that ownerOf picks by the key's encoding. A nil owner is in another process.
func (s Spec[K, V]) Restore(sections Sections, owners []*Keyed[K, V], ownerOf func(encodedKey []byte) int) error {
	elsewhere := new(V)
	err := s.read(sections, ownerOf, func(owner int, key K, d *wire.Decoder) {
		value := elsewhere
		if k := owners[owner]; k != nil {
			value = k.store.restore(key)
		}
		s.Value.Decode(value, d)
	})
	for k := range local(owners) {
		k.store.buildIndex()
	}
	return err
}

// RestoreRenewals must follow [Spec.Restore] for a state with a ttl, even if
// there are no sections. The other arguments are the same.
func (s Spec[K, V]) RestoreRenewals(sections Sections, owners []*Keyed[K, V], ownerOf func(encodedKey []byte) int) error {
	for k := range local(owners) {
		for i, slab := range k.store.entries.slabs {
			k.renewals.cover(place{slab: uint32(i)}, len(slab.keys))
		}
	}
	err := s.read(sections, ownerOf, func(owner int, key K, d *wire.Decoder) {
		if at, k := d.Time().UnixNano(), owners[owner]; k != nil {
			k.restoreRenewal(key, at)
		}
	})
	for k := range local(owners) {
		k.linkRenewals()
	}
	return err
}

func (k *Keyed[K, V]) restoreRenewal(key K, at int64) {
	value, p := k.store.index.Find(key)
	if value == nil || at == noTime {
		k.renewals.changes.isStale = true // as when the values were dropped
		return
	}
	k.renewals.of(p).at = at
	k.renewals.changes.restored(p)
}

// Restore is [Spec.Restore] for timers.
func (s TimerSpec[K]) Restore(sections Sections, owners []*Timers[K], ownerOf func(encodedKey []byte) int) error {
	err := s.storeSpec().read(sections, ownerOf, func(owner int, key K, d *wire.Decoder) {
		if at, t := d.Time().UnixNano(), owners[owner]; t != nil {
			*t.store.restore(key) = Deadline{at, at}
		}
	})
	for t := range local(owners) {
		t.store.buildIndex()
		t.fileAll()
	}
	return err
}

// read decodes the key of each entry, and leaves its value to readValue.
func (s Spec[K, V]) read(sections Sections, ownerOf func([]byte) int, readValue func(owner int, key K, d *wire.Decoder)) error {
	var d wire.Decoder
	var encoded []byte
	var key K
	for section, err := range sections {
		if err != nil {
			return err
		}
		d.Reset(section.Data)
		for n := 0; n < section.Count && d.Err() == nil; n++ {
			s.Key.Decode(&key, &d)
			if encoded, err = s.AppendKey(encoded[:0], key); err != nil {
				return err
			}
			readValue(ownerOf(encoded), key, &d)
		}
		if err := d.Finish(); err != nil {
			return err
		}
	}
	return nil
}

// restore makes a saved entry, which buildIndex has yet to index.
func (s *store[K, V]) restore(key K) *V {
	p := s.entries.add(key)
	s.changes.cover(p)
	s.changes.restored(p)
	return s.entries.value(p)
}

// local yields the owners that are in this process.
func local[T any](owners []*T) iter.Seq[*T] {
	return func(yield func(*T) bool) {
		for _, owner := range owners {
			if owner != nil && !yield(owner) {
				return
			}
		}
	}
}
