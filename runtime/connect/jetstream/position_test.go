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
		saved := map[int]position{0: {}}
		for runsLeft := 6; runsLeft >= 0; runsLeft-- {
			next, tasks := map[int]position{}, 1+random.IntN(5)
			for index := range tasks {
				p, err := resume(saved, index, tasks)
				if err != nil {
					t.Fatal(err)
				}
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
		if earlier := saved[0].Earlier; len(earlier) > 0 {
			t.Fatalf("seed %d: %v is kept for ever", seed, earlier)
		}
	}
}
