package state

import (
	"cmp"
	"math"
	"slices"
)

func (k *Keyed[K, V]) renew(p place) {
	r := k.renewals
	if now := r.now(); now > r.of(p).at {
		r.date(p, now)
	} else if now == noTime {
		r.remove(p, k.store.entries.key(p))
		r.link(p, now)
	}
}

// Expire removes the keys that were renewed more than the ttl before now, or all of
// them at [math.MaxInt64]. It is for a state with a ttl, and only when [Keyed.Tidy] is safe.
// Keys that have no time of renewal yet count as renewed now.
func (k *Keyed[K, V]) Expire(now int64) {
	if now >= k.renewals.due {
		k.expire(now)
	}
}

func (k *Keyed[K, V]) expire(now int64) {
	r := k.renewals
	for p := range r.ring(undated) {
		r.date(p, now)
	}
	for ; len(r.behind) > 0; r.behind.Pop(byTime) {
		if first := r.behind[0]; r.isExact(first) && !k.expireEntry(placeOf(first.Ref), now) {
			break
		}
	}
	for p := range r.ring(dated) {
		if !k.expireEntry(p, now) {
			break
		}
	}
	k.Tidy()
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
	r.remove(p, k.store.entries.key(p))
	k.store.discard(p)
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
	return math.MaxInt64, k.store.entries.live > 0
}

// linkRenewals makes the rings from the times alone.
func (k *Keyed[K, V]) linkRenewals() {
	type renewed struct {
		at int64
		place
	}
	all := make([]renewed, 0, k.store.entries.live)
	for p := range k.store.entries.places() {
		all = append(all, renewed{k.renewals.of(p).at, p})
	}
	slices.SortFunc(all, func(a, b renewed) int { return cmp.Compare(a.at, b.at) })
	k.renewals.emptyRings()
	for _, entry := range all {
		k.renewals.link(entry.place, entry.at)
	}
}
