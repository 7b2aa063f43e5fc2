package state

import (
	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/internal/wire"
)

// Save serializes every entry, and gives add the sections without their names.
func (k *Keyed[K, V]) Save(add func(checkpoint.Section)) (err error) {
	appendKey, appendValue := k.spec.Key.Append, k.spec.Value.Append
	k.entries.sweep()
	w, data := checkpoint.NewKeyedWriter(k.entries.live, add)
	for p := range k.entries.places() {
		if data, err = appendKey(k.entries.key(p), data); err != nil {
			return err
		}
		if data, err = appendValue(*k.entries.value(p), data); err != nil {
			return err
		}
		data = w.Next(data)
	}
	return nil
}

// Restore fills empty states from the sections that any number of tasks saved.
// Each entry goes to the owner that ownerOf picks by the key's encoding. A nil
// owner is in another process.
func (s Spec[K, V]) Restore(sections []checkpoint.Section, owners []*Keyed[K, V], ownerOf func(encodedKey []byte) int) error {
	var d wire.Decoder
	var encoded []byte
	var key K
	elsewhere := new(V)
	for _, section := range sections {
		d.Reset(section.Data)
		for n := 0; n < section.Count && d.Err() == nil; n++ {
			s.Key.Decode(&key, &d)
			var err error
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
