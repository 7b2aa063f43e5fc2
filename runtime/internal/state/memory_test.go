package state

import (
	"errors"
	"runtime"
	"testing"

	"github.com/topoc-dev/topoc/internal/checkpoint"
)

// memory returns the bytes in use, and all that were ever allocated.
func memory() (live, total int) {
	var m runtime.MemStats
	runtime.GC()
	runtime.GC() // for pools
	runtime.ReadMemStats(&m)
	return int(m.HeapAlloc), int(m.TotalAlloc)
}

func mustSave(t testing.TB, j *checkpoint.Journal, save func(*checkpoint.Journal) error) {
	err := save(j)
	if _, endErr := j.End(); err != nil || endErr != nil {
		t.Fatal(errors.Join(err, endErr))
	}
}

func TestMemoryComesBack(t *testing.T) {
	if testing.Short() {
		t.Skip("it fills six large states")
	}
	const keys, oneIn, ttl = 100_000, 1000, 10
	deleteMost := func(k *Keyed[uint64, uint64], between func(key uint64)) {
		for key := range uint64(keys) {
			if between(key); key%oneIn != 0 {
				k.Delete(key)
			}
		}
	}
	for name, thin := range map[string]func(*Keyed[uint64, uint64]){
		"by one call": func(k *Keyed[uint64, uint64]) { deleteMost(k, func(uint64) {}) },
		"by many calls": func(k *Keyed[uint64, uint64]) {
			deleteMost(k, func(key uint64) {
				if k.scope.Enter(key); k.wantsTidy {
					k.Tidy()
				}
			})
		},
		"by ttl": func(k *Keyed[uint64, uint64]) { k.Expire(ttl + 1) },
	} {
		t.Run(name, func(t *testing.T) {
			eachIndex(t, func(t *testing.T, spec Spec[uint64, uint64]) {
				var now int64
				before, _ := memory()
				k := newKeyed(t, withTTL(spec, ttl, &now))
				for key := range uint64(keys) {
					increment(k, key)
				}
				now++
				for key := uint64(0); key < keys; key += oneIn {
					increment(k, key)
				}
				mustSave(t, newJournal(), k.Save)
				mustSave(t, newJournal(), k.SaveRenewals)
				full, _ := memory()
				if thin(k); k.wantsTidy {
					k.Tidy()
				}
				if left, _ := memory(); left-before > (full-before)/10 {
					t.Errorf("%d bytes are left of %d", left-before, full-before)
				}
				for key := uint64(0); key < keys; key += oneIn {
					if value, ok := k.Lookup(key); !ok || *value != 2 || k.Len() != keys/oneIn {
						t.Fatalf("key %d is wrong among %d", key, k.Len())
					}
				}
			})
		})
	}
}

func TestGrowthLeavesLittleGarbage(t *testing.T) {
	eachIndex(t, func(t *testing.T, spec Spec[uint64, uint64]) {
		liveBefore, totalBefore := memory()
		k := newKeyed(t, spec)
		for key := range uint64(100_000) {
			increment(k, key)
		}
		if live, total := memory(); total-totalBefore > (live-liveBefore)*6/5 {
			t.Errorf("%d keys have %d bytes, and took %d", k.Len(), live-liveBefore, total-totalBefore)
		}
		runtime.KeepAlive(k)
	})
}
