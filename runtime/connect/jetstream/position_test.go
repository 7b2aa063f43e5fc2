package jetstream

import (
	"math/rand/v2"
	"testing"
)

func TestEachSequenceIsWantedOnceHoweverTasksChange(t *testing.T) {
	const last = 60
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		var taken [last + 1]int
		saved := []position{{}}
		for runsLeft := 6; runsLeft >= 0; runsLeft-- {
			next := make([]position, 1+random.IntN(5))
			for index := range next {
				p := merge(saved)
				if len(saved) == len(next) {
					p = saved[index]
				}
				p.share = share{uint64(index), uint64(len(next))}
				for steps := random.IntN(20); p.Through < last && (steps > 0 || runsLeft == 0); steps-- {
					if p.Through++; p.wants(p.Through) {
						taken[p.Through]++
					}
					p.forgetPassed()
				}
				next[index] = p
			}
			saved = next
		}
		for sequence := 1; sequence <= last; sequence++ {
			if taken[sequence] != 1 {
				t.Fatalf("seed %d: sequence %d was taken %d times", seed, sequence, taken[sequence])
			}
		}
		saved[0].forgetPassed()
		if earlier := saved[0].Earlier; len(earlier) > 0 {
			t.Fatalf("seed %d: %v is kept for ever", seed, earlier)
		}
	}
}

func TestASharesCount(t *testing.T) {
	for tasks := uint64(1); tasks <= 4; tasks++ {
		counts := make([]uint64, tasks)
		for last := uint64(1); last <= 12; last++ {
			counts[last%tasks]++
			for index, want := range counts {
				if got := (share{uint64(index), tasks}).upTo(last); got != want {
					t.Errorf("task %d of %d has %d sequences up to %d, want %d", index, tasks, got, last, want)
				}
			}
		}
	}
}
