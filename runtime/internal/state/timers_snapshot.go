package state

import (
	"time"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/internal/wire"
)

func (s TimerSpec[K]) tableSpec() Spec[K, Deadline] {
	decode := func(deadline *Deadline, d *wire.Decoder) {
		at := d.Time().UnixNano()
		*deadline = Deadline{at, at}
	}
	return Spec[K, Deadline]{Key: s.Key, Value: Codec[Deadline]{Decode: decode}, AppendKey: s.AppendKey, NewIndex: s.NewIndex}
}

// Save serializes each pending time after its key, and gives add the sections without their names.
func (t *Timers[K]) Save(add func(checkpoint.Section)) (err error) {
	w, data := checkpoint.NewKeyedWriter(t.pending, add)
	for p := range t.table.entries.places() {
		if d := *t.table.entries.value(p); d != noDeadline {
			if data, err = t.table.appendTime(data, p, d.at); err != nil {
				return err
			}
			data = w.Next(data)
		}
	}
	return nil
}

// appendTime adds an entry's key and a time.
func (k *Keyed[K, V]) appendTime(data []byte, p place, at int64) ([]byte, error) {
	data, err := k.spec.Key.Append(k.entries.key(p), data)
	return wire.AppendTime(data, time.Unix(0, at).UTC()), err
}

// Restore is [Spec.Restore] for timers.
func (s TimerSpec[K]) Restore(sections []checkpoint.Section, owners []*Timers[K], ownerOf func(encodedKey []byte) int) error {
	tables := make([]*Keyed[K, Deadline], len(owners))
	for i, owner := range owners {
		if owner != nil {
			tables[i] = owner.table
		}
	}
	if err := s.tableSpec().Restore(sections, tables, ownerOf); err != nil {
		return err
	}
	for _, owner := range owners {
		if owner != nil {
			owner.fileAll()
		}
	}
	return nil
}
