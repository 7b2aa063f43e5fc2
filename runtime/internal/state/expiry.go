package state

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/internal/wire"
)

// Expire removes the keys that were renewed more than the ttl before now, or all of
// them at [math.MaxInt64]. It is for a state with a ttl, between calls of handlers.
// Keys that have no time of renewal yet count as renewed now.
func (k *Keyed[K, V]) Expire(now int64) {
	if now >= k.renewals.due {
		k.expire(now)
	}
}

func (k *Keyed[K, V]) expire(now int64) {
	r := k.renewals
	for p := range r.ring(undated) {
		r.unlink(p)
		r.link(p, now)
	}
	k.entries.sweep()
	for ; len(r.behind) > 0; r.behind.Pop(byTime) {
		if at, p := r.behind[0].At, placeOf(r.behind[0].Ref); r.of(p).at == at && !k.expireEntry(p, now) {
			break
		}
	}
	for p := range r.ring(dated) {
		if !k.expireEntry(p, now) {
			break
		}
	}
	trims := k.entries.isWorthTrimming()
	if trims {
		k.entries.trim(func(slab int) { r.slabs[slab+1] = nil })
		k.buildIndex()
	}
	if trims && len(r.behind) > 0 || len(r.behind) > 2*k.entries.live+spareReminders {
		k.linkRenewals()
	}
	r.due, _ = k.NextExpiry()
}

// spareReminders is how many are not worth getting rid of.
const spareReminders = 1024

// expireEntry removes an entry if its time has come, and reports whether it has.
func (k *Keyed[K, V]) expireEntry(p place, now int64) bool {
	r := k.renewals
	if r.expiry(r.of(p).at) > now {
		return false
	}
	r.unlink(p)
	k.index.Remove(p)
	k.entries.discard(p)
	return true
}

// NextExpiry returns the least time for which Expire could remove a key.
func (k *Keyed[K, V]) NextExpiry() (at int64, ok bool) {
	r := k.renewals
	if oldest := r.of(dated).next; oldest != dated {
		if at = r.of(oldest).at; len(r.behind) > 0 {
			at = min(at, r.behind[0].At)
		}
		return r.expiry(at), true
	}
	return math.MaxInt64, k.entries.live > 0
}

// SaveRenewals serializes each key that has a time of renewal, and then that
// time.
func (k *Keyed[K, V]) SaveRenewals(j *checkpoint.Journal) error {
	count := k.entries.live
	for range k.renewals.ring(undated) {
		count--
	}
	j.Begin(count, count)
	for p := range k.entries.places() { // a ring would wait on memory for each entry
		if at := k.renewals.of(p).at; at != noTime {
			data, err := k.appendTime(j.Buffer(checkpoint.Added), p, at)
			if err != nil {
				return err
			}
			j.Put(checkpoint.Added, data)
		}
	}
	return nil
}

// RestoreRenewals must follow [Spec.Restore] for a state with a ttl, even if
// there are no sections. The other arguments are the same.
func (s Spec[K, V]) RestoreRenewals(sections iter.Seq2[checkpoint.Section, error], owners []*Keyed[K, V], ownerOf func(encodedKey []byte) int) error {
	for _, owner := range owners {
		if owner != nil {
			owner.forgetRenewals()
		}
	}
	for section, err := range sections {
		if err != nil {
			return err
		}
		if err := s.readRenewals(section, owners, ownerOf); err != nil {
			return err
		}
	}
	for _, owner := range owners {
		if owner != nil {
			owner.linkRenewals()
		}
	}
	return nil
}

func (s Spec[K, V]) readRenewals(section checkpoint.Section, owners []*Keyed[K, V], ownerOf func([]byte) int) (err error) {
	var d wire.Decoder
	var encoded []byte
	var key K
	d.Reset(section.Data)
	for n := 0; n < section.Count && d.Err() == nil; n++ {
		s.Key.Decode(&key, &d)
		if encoded, err = s.AppendKey(encoded[:0], key); err != nil {
			return err
		}
		if at, owner := d.Time().UnixNano(), owners[ownerOf(encoded)]; owner != nil {
			if value, p := owner.index.Find(key); value != nil {
				owner.renewals.of(p).at = at
			}
		}
	}
	return d.Finish()
}

func (k *Keyed[K, V]) forgetRenewals() {
	*k.renewals = *newRenewals(k.renewals.ttl, k.renewals.now)
	for p := range k.entries.places() {
		k.renewals.cover(p, len(k.entries.slabs[p.slab].keys))
		k.renewals.of(p).at = noTime
	}
}

// linkRenewals makes the rings from the times alone.
func (k *Keyed[K, V]) linkRenewals() {
	type renewed struct {
		at int64
		place
	}
	all := make([]renewed, 0, k.entries.live)
	for p := range k.entries.places() {
		all = append(all, renewed{k.renewals.of(p).at, p})
	}
	slices.SortFunc(all, func(a, b renewed) int { return cmp.Compare(a.at, b.at) })
	k.renewals.emptyRings()
	for _, entry := range all {
		k.renewals.link(entry.place, entry.at)
	}
}
