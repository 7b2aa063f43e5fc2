package state

import "github.com/topoc-dev/topoc/internal/wire"

// A store holds the entries of a [Keyed] or a [Timers] in memory, and knows
// which of them a checkpoint lacks.
//
// It is the seam for a store on disk, to which the slabs would be a cache. Every
// lookup goes through the [Index] interface, where a miss could load the entry,
// and a *V has to stay valid only until shrink, where entries could be put out.
type store[K, V any] struct {
	index   Index[K, V]
	entries slabs[K, V]
	changes changes[K]
	spec    Spec[K, V]
	fail    func(error)
	buffer  []byte
	decoder wire.Decoder
	decoded K    // a field, because a local would escape
	touched byte // keeps the compiler from dropping the loads that prefetch
}

func (s *store[K, V]) init(spec Spec[K, V], fail func(error)) {
	s.spec, s.fail = spec, fail
	s.buildIndex()
}

func (s *store[K, V]) buildIndex() {
	if s.spec.NewIndex != nil {
		s.index = s.spec.NewIndex(s.entries.live)
	} else {
		s.index = &encodedIndex[K, V]{fail: s.fail, appendKey: s.spec.AppendKey}
	}
	s.index.Fill(&s.entries)
}

// add makes an entry with the zero value, for a key that has none.
func (s *store[K, V]) add(key K) place {
	p := s.entries.add(s.detach(key))
	s.index.Add(p)
	s.changes.cover(p)
	s.changes.touchAnew(p)
	return p
}

// detach copies a key, strings included: one cut from a long line would keep it all.
func (s *store[K, V]) detach(key K) K {
	encoded, err := s.spec.Key.Append(key, s.buffer)
	if err == nil {
		s.buffer = wire.Reusable(encoded)
		s.decoder.Reset(encoded)
		s.spec.Key.Decode(&s.decoded, &s.decoder)
		err = s.decoder.Finish()
	}
	if err != nil {
		s.fail(err)
	}
	return s.decoded
}

// remove ends an entry, whose value stays intact until the next sweep.
func (s *store[K, V]) remove(p place) {
	s.forget(p)
	s.entries.remove(p)
}

// discard ends an entry whose value no call can be using.
func (s *store[K, V]) discard(p place) {
	s.forget(p)
	s.entries.discard(p)
}

func (s *store[K, V]) forget(p place) {
	s.index.Remove(p)
	s.changes.remove(p, s.entries.key(p))
}

// shrink moves entries out of the slabs that are not needed, and tells moved of
// each. No call may be using a value.
func (s *store[K, V]) shrink(moved func(from, to place)) {
	s.entries.sweep()
	s.entries.shrink(func(from, to place) {
		s.index.Remove(from)
		s.index.Add(to)
		s.changes.move(from, to)
		moved(from, to)
	})
	s.changes.truncate(len(s.entries.slabs))
}
