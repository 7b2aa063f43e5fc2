package state

import (
	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/internal/wire"
)

// sectionBytes is about the size of a section of keyed state. Cutting it up
// spares a snapshot from growing one huge buffer.
const sectionBytes = 1 << 20

// Save serializes every entry, and gives add the sections without their names.
func (k *Keyed[K, V]) Save(add func(checkpoint.Section)) (err error) {
	appendKey, appendValue := k.spec.Key.Append, k.spec.Value.Append
	var data []byte
	k.entries.sweep()
	count, left := 0, k.entries.live
	for p := range k.entries.places() {
		if data == nil {
			data = make([]byte, 0, min(sectionBytes+sectionBytes/16, 32*min(left, sectionBytes)))
		}
		if data, err = appendKey(k.entries.key(p), data); err != nil {
			return err
		}
		if data, err = appendValue(*k.entries.value(p), data); err != nil {
			return err
		}
		if count, left = count+1, left-1; len(data) >= sectionBytes || left == 0 {
			add(checkpoint.Section{Kind: checkpoint.Keyed, Count: count, Data: data})
			data, count = nil, 0
		}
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
