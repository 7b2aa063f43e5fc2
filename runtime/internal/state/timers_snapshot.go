package state

import (
	"iter"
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

// Save serializes each pending time after its key.
func (t *Timers[K]) Save(j *checkpoint.Journal) error {
	j.Begin(t.pending, t.pending)
	for p := range t.table.entries.places() {
		if d := *t.table.entries.value(p); d != noDeadline {
			data, err := t.table.appendTime(j.Buffer(checkpoint.Added), p, d.at)
			if err != nil {
				return err
			}
			j.Put(checkpoint.Added, data)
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
func (s TimerSpec[K]) Restore(sections iter.Seq2[checkpoint.Section, error], owners []*Timers[K], ownerOf func(encodedKey []byte) int) error {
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
