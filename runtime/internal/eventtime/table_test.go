package eventtime

import (
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestTableAgreesWithAMap(t *testing.T) {
	type pair struct {
		small int8
		text  string
	}
	t.Run("word", func(t *testing.T) { checkTable(t, func(n int) int64 { return int64(n) << 40 }) })
	t.Run("string", func(t *testing.T) { checkTable(t, strconv.Itoa) })
	t.Run("struct", func(t *testing.T) { checkTable(t, func(n int) pair { return pair{int8(n), strconv.Itoa(n / 7)} }) })
	t.Run("no key", func(t *testing.T) { checkTable(t, func(int) struct{} { return struct{}{} }) })
}

func checkTable[K comparable](t *testing.T, keyOf func(int) K) {
	rng := rand.New(rand.NewPCG(1, 2))
	var table Table[K, int]
	want := map[K]int{}
	for step := range 60_000 {
		key, isGrowing := keyOf(rng.IntN(2000)), step/10_000%2 == 0
		switch index := table.Find(key); {
		case index >= 0 != (want[key] > 0):
			t.Fatalf("step %d: Find(%v) = %d, and the map has %d", step, key, index, want[key])
		case step == 45_000:
			table.Clear()
			clear(want)
		case isGrowing || rng.IntN(50) == 0:
			value, isNew := table.Get(key)
			if *value != want[key] || isNew != (index < 0) {
				t.Fatalf("step %d: Get(%v) = %d, %v, and the map has %d", step, key, *value, isNew, want[key])
			}
			*value++
			want[key]++
		case index >= 0:
			table.Delete(index)
			delete(want, key)
		}
		if len(table.Entries) != len(want) {
			t.Fatalf("step %d: the table has %d keys, want %d", step, len(table.Entries), len(want))
		}
	}
}

func TestTableGivesBackItsMemory(t *testing.T) {
	var table Table[int64, int]
	for key := range int64(100_000) {
		table.Get(key)
	}
	for len(table.Entries) > 1 {
		table.Delete(0)
	}
	if cap(table.Entries) > 64 || len(table.slots) > 256 {
		t.Errorf("one key keeps room for %d entries and %d slots", cap(table.Entries), len(table.slots))
	}
}
