package state

import (
	"iter"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/internal/wire"
)

// Save serializes every entry.
func (k *Keyed[K, V]) Save(j *checkpoint.Journal) error {
	appendKey, appendValue := k.spec.Key.Append, k.spec.Value.Append
	k.entries.sweep()
	j.Begin(k.entries.live, k.entries.live)
	for p := range k.entries.places() {
		data, err := appendKey(k.entries.key(p), j.Buffer(checkpoint.Added))
		if err != nil {
			return err
		}
		if data, err = appendValue(*k.entries.value(p), data); err != nil {
			return err
		}
		j.Put(checkpoint.Added, data)
	}
	return nil
}

// Restore fills empty states from the sections that any number of tasks saved.
// Each entry goes to the owner that ownerOf picks by the key's encoding. A nil
// owner is in another process.
func (s Spec[K, V]) Restore(sections iter.Seq2[checkpoint.Section, error], owners []*Keyed[K, V], ownerOf func(encodedKey []byte) int) error {
	var d wire.Decoder
	var encoded []byte
	var key K
	elsewhere := new(V)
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
			value := elsewhere
			if owner := owners[ownerOf(encoded)]; owner != nil {
				value = owner.entries.value(owner.entries.add(key))
			}
			s.Value.Decode(value, &d)
		}
		if err := d.Finish(); err != nil {
			return err
		}
	}
	for _, owner := range owners {
		if owner != nil {
			owner.buildIndex()
		}
	}
	return nil
}
