package state

import (
	"maps"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/topoc-dev/topoc/internal/checkpoint"
)

func withTTL(spec Spec[uint64, uint64], ttl int64, now *int64) Spec[uint64, uint64] {
	spec.TTL, spec.Now = ttl, func() int64 { return *now }
	return spec
}

func increment(k *Keyed[uint64, uint64], key uint64) {
	k.scope.Enter(key)
	*k.Current()++
	k.scope.Leave()
}

// rescaled restores tasks into n new ones, with or without their renewals.
func rescaled(t *testing.T, tasks []*Keyed[uint64, uint64], n int, keepsRenewals bool) []*Keyed[uint64, uint64] {
	var values, renewals []checkpoint.Section
	for _, k := range tasks {
		if values = append(values, save(t, k)...); keepsRenewals {
			renewals = append(renewals, sectionsOf(t, k.SaveRenewals)...)
		}
	}
	spec, owners := tasks[0].store.spec, make([]*Keyed[uint64, uint64], n)
	for i := range owners {
		owners[i] = newKeyed(t, spec)
	}
	if err := spec.Restore(streamOf(values), owners, modulo(n)); err != nil {
		t.Fatal(err)
	}
	if err := spec.RestoreRenewals(streamOf(renewals), owners, modulo(n)); err != nil {
		t.Fatal(err)
	}
	return owners
}

func TestExpiryActsAsAScan(t *testing.T) {
	eachIndex(t, func(t *testing.T, spec Spec[uint64, uint64]) {
		for seed := range uint64(10) {
			r, now, clock := rand.New(rand.NewPCG(seed, 1)), int64(-2000), int64(0)
			ttl := 1 + r.Int64N(300)
			tasks := []*Keyed[uint64, uint64]{newKeyed(t, withTTL(spec, ttl, &clock))}
			values, renewed := map[uint64]uint64{}, map[uint64]int64{}
			for step := range 5000 {
				key := r.Uint64N(100)
				k := tasks[key%uint64(len(tasks))]
				switch action := r.IntN(100); {
				case action < 60:
					if clock = now; r.IntN(20) == 0 {
						clock = noTime
					} else if seed%2 == 1 && r.IntN(3) == 0 {
						clock -= r.Int64N(2 * ttl) // as in a continuation
					}
					increment(k, key)
					if before, ok := renewed[key]; !ok || clock == noTime || clock > before {
						renewed[key] = clock
					}
					values[key]++
				case action < 70:
					if value, ok := k.Lookup(key); ok != (values[key] > 0) || ok && *value != values[key] {
						t.Fatalf("seed %d, step %d: key %d is wrong", seed, step, key)
					}
				case action < 75:
					k.Delete(key)
					delete(values, key)
					delete(renewed, key)
				case action < 99:
					now += r.Int64N(6)
					expireLike(t, tasks, values, renewed, now)
				default:
					keepsRenewals := r.IntN(4) > 0
					if tasks = rescaled(t, tasks, 1+r.IntN(3), keepsRenewals); !keepsRenewals {
						for key := range renewed {
							renewed[key] = noTime
						}
					}
				}
			}
			expireLike(t, tasks, values, renewed, math.MaxInt64)
		}
	})
}

// expireLike expires both the tasks and the model, and compares them.
func expireLike(t *testing.T, tasks []*Keyed[uint64, uint64], values map[uint64]uint64, renewed map[uint64]int64, now int64) {
	ttl, want := tasks[0].store.spec.TTL, int64(math.MaxInt64)
	for key, at := range renewed {
		if at == noTime {
			at, renewed[key] = now, now
		}
		if now == math.MaxInt64 || at+ttl < now {
			delete(values, key)
			delete(renewed, key)
		} else {
			want = min(want, at+ttl+1)
		}
	}
	got, next, reminders := map[uint64]uint64{}, int64(math.MaxInt64), 0
	for _, k := range tasks {
		k.Expire(now)
		maps.Copy(got, contents(k))
		reminders += len(k.renewals.behind)
		if at, ok := k.NextExpiry(); ok != (k.Len() > 0) {
			t.Fatalf("at %d: NextExpiry says %t of %d keys", now, ok, k.Len())
		} else if ok {
			next = min(next, at)
		}
	}
	if !maps.Equal(got, values) || next > want || next < want && reminders == 0 {
		t.Fatalf("at %d: %d keys, the next to go at %d; want %d and %d", now, len(got), next, len(values), want)
	}
}

func TestRenewalsBehindTheLatestTakeBoundedMemory(t *testing.T) {
	const ttl, burst = 1_000_000, 20_000
	now := int64(ttl)
	k := newKeyed(t, withTTL(encodedSpec, ttl, &now))
	increment(k, 0)
	for now = range int64(burst) {
		increment(k, 1)
		k.Expire(now)
	}
	if reminders := len(k.renewals.behind); reminders > 2*spareReminders {
		t.Errorf("2 keys have %d reminders", reminders)
	}
	// Reminders that are of no use must not outlive the slabs of their entries.
	for key := range uint64(burst) {
		now = burst + 1
		increment(k, 2+key)
	}
	now = ttl - 1
	increment(k, 1)
	increment(k, burst)
	k.Delete(burst)
	for _, step := range [][2]int64{{ttl + burst + 2, 2}, {2 * ttl, 1}, {2*ttl + 1, 0}} {
		if k.Expire(step[0]); int64(k.Len()) != step[1] {
			t.Errorf("%d keys are left at %d, want %d", k.Len(), step[0], step[1])
		}
	}
}

func TestOnlyTheEndOfTimeExpiresAKeyWhoseTTLReachesPastIt(t *testing.T) {
	now := int64(1.7e18)
	k := newKeyed(t, withTTL(encodedSpec, math.MaxInt64, &now))
	increment(k, 1)
	k.Expire(math.MaxInt64 - 1)
	if at, ok := k.NextExpiry(); !ok || at != math.MaxInt64 {
		t.Errorf("the next expiry is %d, %t", at, ok)
	}
	if k.Expire(math.MaxInt64); k.Len() != 0 {
		t.Error("the key is left")
	}
}

func TestMemoryFollowsTheKeysThatHaveNotExpired(t *testing.T) {
	eachIndex(t, func(t *testing.T, spec Spec[uint64, uint64]) {
		const ttl, burst = 100, 60_000
		var now int64
		var key uint64
		k := newKeyed(t, withTTL(spec, ttl, &now))
		for round := range 3 {
			for range burst {
				key++
				increment(k, key)
			}
			kept := key - burst/2
			for range 30_000 {
				now, key = now+1, key+1
				k.Expire(now)
				increment(k, key)
				increment(k, kept)
			}
			value, _ := k.Lookup(kept)
			if room := k.store.entries.capacity; k.Len() != ttl+2 || *value != 30_001 || room > burst/3 || len(k.store.entries.slabs) > 30 {
				t.Fatalf("round %d: %d keys keep room for %d in %d slabs, and the old one has %d", round, k.Len(), room, len(k.store.entries.slabs), *value)
			}
		}
	})
}
