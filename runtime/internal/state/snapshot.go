package state

import (
	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/internal/wire"
)

// Save serializes every entry, and gives add the sections without their names.
func (k *Keyed[K, V]) Save(add func(checkpoint.Section)) error {
	appendKey, appendValue := k.spec.Key.Append, k.spec.Value.Append
	k.entries.sweep()
	w := checkpoint.NewKeyedWriter(k.entries.live, add)
	for p := range k.entries.places() {
		data, err := appendKey(k.entries.key(p), w.Begin())
		if err != nil {
			return err
		}
		if data, err = appendValue(*k.entries.value(p), data); err != nil {
			return err
		}
		w.End(data)
	}
	return nil
}

// Restore fills empty states from the sections that any number of tasks saved.
// Each entry goes to the owner that ownerOf picks by the key's encoding. A nil
// owner is in another process.
func (s Spec[K, V]) Restore(sections []checkpoint.Section, owners []*Keyed[K, V], ownerOf func(encodedKey []byte) int) error {
	elsewhere := new(V)
	err := s.eachKey(sections, ownerOf, func(key K, i int, d *wire.Decoder) {
		value := elsewhere
		if owner := owners[i]; owner != nil {
			value = owner.entries.value(owner.entries.add(key))
		}
		s.Value.Decode(value, d)
	})
	if err != nil {
		return err
	}
	for _, owner := range owners {
		if owner != nil {
			owner.buildIndex()
		}
	}
	return nil
}

// eachKey decodes the keys of sections, and leaves what follows each to readValue.
func (s Spec[K, V]) eachKey(sections []checkpoint.Section, ownerOf func([]byte) int, readValue func(key K, owner int, d *wire.Decoder)) error {
	var d wire.Decoder
	var encoded []byte
	var key K
	for _, section := range sections {
		d.Reset(section.Data)
		for n := 0; n < section.Count && d.Err() == nil; n++ {
			s.Key.Decode(&key, &d)
			var err error
			if encoded, err = s.AppendKey(encoded[:0], key); err != nil {
				return err
			}
			readValue(key, ownerOf(encoded), &d)
		}
		if err := d.Finish(); err != nil {
			return err
		}
	}
	return nil
}
