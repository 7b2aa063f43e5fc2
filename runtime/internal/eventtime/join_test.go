package eventtime

import (
	"cmp"
	"maps"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/runtime/internal/invariants"
)

// A joinTuple's id is not 0, which stands for nil in a joinRow.
type joinTuple struct {
	id, key int
	at      int64
}

type joinRow struct {
	left, right int
	at          int64
}

type testJoinSpec = JoinSpec[joinTuple, joinTuple, int]

// joinSpecOf returns the spec of an inner join that drops its results.
func joinSpecOf(lower, upper int64, tumbling Shape) testJoinSpec {
	input := JoinInputSpec[joinTuple, int]{Time: Derived(func(t joinTuple) int64 { return t.at }), KeyOf: func(t *joinTuple) int { return t.key }}
	drop := func(int64, *joinTuple, *joinTuple) bool { return true }
	return testJoinSpec{Left: input, Right: input, Lower: lower, Upper: upper, Tumbling: tumbling, Pair: drop, Expired: drop}
}

func inputsOf(j Join[joinTuple, joinTuple]) [2]JoinInput[joinTuple] {
	return [2]JoinInput[joinTuple]{j.Left(), j.Right()}
}

func lengthsOf(j Join[joinTuple, joinTuple]) [2]int { return [2]int{j.Left().Len(), j.Right().Len()} }

// A bruteJoin keeps every tuple, and does its sums in big numbers.
type bruteJoin struct {
	spec    testJoinSpec
	tuples  [2][]*bruteTuple
	results []joinRow
}

type bruteTuple struct {
	joinTuple
	first, last       int64 // of its partners
	isMatched, isGone bool
}

func clampedSum(at, d int64, sign int64) int64 {
	sum := new(big.Int).Add(big.NewInt(at), new(big.Int).Mul(big.NewInt(d), big.NewInt(sign)))
	switch {
	case sum.Cmp(big.NewInt(Earliest)) < 0:
		return Earliest - 1
	case sum.Cmp(big.NewInt(Latest)) > 0:
		return Latest + 1
	}
	return sum.Int64()
}

func (b *bruteJoin) add(side int, tuple joinTuple) {
	t := &bruteTuple{joinTuple: tuple}
	switch {
	case b.spec.Tumbling != Shape{}:
		window := b.spec.Tumbling.Slice(t.at)
		t.first, t.last = window.First, window.Last
	case side == 0:
		t.first, t.last = clampedSum(t.at, b.spec.Lower, 1), clampedSum(t.at, b.spec.Upper, 1)
	default:
		t.first, t.last = clampedSum(t.at, b.spec.Upper, -1), clampedSum(t.at, b.spec.Lower, -1)
	}
	t.first, t.last = max(t.first, Earliest), min(t.last, Latest)
	for _, other := range b.tuples[1-side] {
		if other.key == t.key && t.first <= other.at && other.at <= t.last {
			t.isMatched, other.isMatched = true, true
			b.report(side, t.id, other.id, max(t.at, other.at))
		}
	}
	b.tuples[side] = append(b.tuples[side], t)
}

func (b *bruteJoin) report(side, own, other int, at int64) {
	if side == 1 {
		own, other = other, own
	}
	b.results = append(b.results, joinRow{own, other, at})
}

// settle returns how many tuples of each input can still pair.
func (b *bruteJoin) settle(watermark int64) (kept [2]int) {
	for side, isOuter := range [2]bool{b.spec.Right.IsOptional, b.spec.Left.IsOptional} {
		for _, t := range b.tuples[side] {
			if max(t.first, watermark) <= t.last {
				kept[side]++
			} else if !t.isGone {
				if t.isGone = true; isOuter && !t.isMatched {
					b.report(side, t.id, 0, max(t.at, t.last))
				}
			}
		}
	}
	return kept
}

// kept returns the tuples of one input that can still pair.
func (b *bruteJoin) kept(side int, watermark int64) (kept []savedJoinTuple) {
	for _, t := range b.tuples[side] {
		if max(t.first, watermark) <= t.last {
			kept = append(kept, savedJoinTuple{t.joinTuple, t.isMatched})
		}
	}
	return kept
}

type savedJoinTuple struct {
	joinTuple
	isMatched bool
}

func byID(tuples []savedJoinTuple) []savedJoinTuple {
	slices.SortFunc(tuples, func(a, b savedJoinTuple) int { return a.id - b.id })
	return tuples
}

func saveJoined(saved *replay[uint64, savedJoinTuple], input JoinInput[joinTuple], all bool) {
	saved.save(all, func(begin Begin) {
		input.Save(begin, func(kind checkpoint.SectionKind, number uint64, tuple *joinTuple, isMatched bool) {
			saved.put(kind, number, savedJoinTuple{*cmp.Or(tuple, &joinTuple{}), isMatched})
		})
	})
}

func sortedRows(rows []joinRow) []joinRow {
	return slices.SortedFunc(slices.Values(rows), func(a, b joinRow) int { return cmp.Or(a.left-b.left, a.right-b.right) })
}

func randomJoinSpec(rng *rand.Rand, unit int64) testJoinSpec {
	bound := func() int64 {
		if rng.IntN(6) == 0 {
			return []int64{math.MinInt64, math.MinInt64 + 1, math.MaxInt64, 0}[rng.IntN(4)]
		}
		return (rng.Int64N(25) - 12) * unit
	}
	a, b := bound(), bound()
	var shape Shape
	switch length := time.Duration((1 + rng.Int64N(12)) * unit); rng.IntN(8) {
	case 0, 1:
		shape = Sliding(length, length)
	case 2:
		shape = Calendar(Day, "")
	}
	spec := joinSpecOf(min(a, b), max(a, b), shape)
	spec.Left.IsOptional, spec.Right.IsOptional = rng.IntN(2) == 0, rng.IntN(2) == 0
	return spec
}

func TestJoinAgreesWithBruteForceAfterEachStep(t *testing.T) {
	saved := [2]*replay[uint64, savedJoinTuple]{newReplay[uint64, savedJoinTuple](t), newReplay[uint64, savedJoinTuple](t)}
	defer saved[0].wantChanges(checkpoint.Added, checkpoint.Changed, checkpoint.Deleted)
	for seed := range uint64(400) {
		rng := rand.New(rand.NewPCG(seed, 1))
		unit := []int64{1, 1, int64(time.Hour), 1 << 56}[rng.IntN(4)]
		spec := randomJoinSpec(rng, unit)
		var got []joinRow
		lastDeadline := Beginning
		spec.Pair = func(at int64, left, right *joinTuple) bool {
			got = append(got, joinRow{cmp.Or(left, &joinTuple{}).id, cmp.Or(right, &joinTuple{}).id, at})
			return true
		}
		spec.Expired = func(deadline int64, left, right *joinTuple) bool {
			if deadline < lastDeadline {
				t.Fatalf("seed %d: the deadline %d came after %d", seed, deadline, lastDeadline)
			}
			lastDeadline = deadline
			return spec.Pair(max(deadline, cmp.Or(left, right).at), left, right)
		}
		j, brute := NewJoin(spec), bruteJoin{spec: spec}
		watermark, front := Beginning, []int64{Earliest, -20 * unit, Latest - 40*unit}[rng.IntN(3)]
		keys, disorder, id := 1+rng.IntN(6), 1+rng.Int64N(30), 0
		for step := 0; watermark != End; step++ {
			switch choice := rng.IntN(12); {
			case step == 100 || choice < 3:
				if watermark, front = front, later(front, rng.Int64N(8)*unit); step == 100 {
					watermark = End
				}
				held := lengthsOf(j)
				_, isDue := j.Next(watermark)
				j.Expire(watermark)
				if isDue != (lengthsOf(j) != held) {
					t.Fatalf("seed %d: Next said %t, and %v tuples became %v", seed, isDue, held, lengthsOf(j))
				}
			case choice < 6:
				for side, input := range inputsOf(j) {
					saveJoined(saved[side], input, rng.IntN(10) == 0)
					if got, want := byID(slices.Collect(maps.Values(saved[side].entries))), brute.kept(side, watermark); !slices.Equal(got, want) {
						t.Fatalf("seed %d, step %d: %v are saved, want %v", seed, step, got, want)
					}
				}
				if rng.IntN(6) > 0 {
					break
				}
				j = NewJoin(spec)
				for side, input := range inputsOf(j) {
					for _, tuple := range byID(slices.Collect(maps.Values(saved[side].entries))) {
						if input.Deadline(tuple.at) < watermark {
							t.Fatalf("seed %d: %v is kept at the watermark %d", seed, tuple, watermark)
						}
						input.Restore(&tuple.joinTuple, tuple.isMatched)
					}
				}
			default:
				side, batch := rng.IntN(2), make([]joinTuple, 1+rng.IntN(4))
				for i := range batch {
					id++
					batch[i] = joinTuple{id, rng.IntN(keys), later(max(watermark, earlier(front, 8*unit)), rng.Int64N(disorder)*unit)}
					brute.add(side, batch[i])
				}
				inputsOf(j)[side].Add(batch, watermark)
			}
			if want := brute.settle(watermark); lengthsOf(j) != want {
				t.Fatalf("seed %d, step %d: it keeps %v tuples, want %v", seed, step, lengthsOf(j), want)
			}
			if want, got := sortedRows(brute.results), sortedRows(got); !slices.Equal(want, got) {
				t.Fatalf("seed %d, step %d: got %v, want %v", seed, step, got, want)
			}
			got, brute.results = nil, nil
		}
		if n := entriesOf(j); n > 0 {
			t.Fatalf("seed %d: %d keys or windows are left", seed, n)
		}
	}
}

func entriesOf(j Join[joinTuple, joinTuple]) int {
	if j, ok := j.(*intervalJoin[joinTuple, joinTuple, int]); ok {
		return len(j.keys.Entries)
	}
	return len(j.(*tumblingJoin[joinTuple, joinTuple, int]).open.Entries)
}

// A scan of the key for each tuple would take some 10^10 steps, and so the test's whole timeout.
func TestJoinOfAHotKeyInAnyOrder(t *testing.T) {
	const n = 1 << 17
	for name, timeOf := range map[string]func(int) int{
		"in order":       func(i int) int { return i },
		"reversed":       func(i int) int { return n - 1 - i },
		"scattered":      func(i int) int { return i * 40503 % n },
		"from both ends": func(i int) int { return i/2 ^ -(i%2)&(n-1) },
	} {
		t.Run(name, func(t *testing.T) {
			spec, pairs := joinSpecOf(0, 1, Shape{}), 0
			spec.Pair = func(int64, *joinTuple, *joinTuple) bool { pairs++; return true }
			j := NewJoin(spec)
			for i := range n {
				for _, input := range inputsOf(j) {
					input.Add([]joinTuple{{at: int64(timeOf(i))}}, 0)
				}
			}
			j.Expire(n / 2)
			if pairs != 2*n-1 || lengthsOf(j) != [2]int{n/2 + 1, n / 2} {
				t.Errorf("got %d pairs, and %v tuples are kept", pairs, lengthsOf(j))
			}
		})
	}
}

func TestIntervalJoinGivesMemoryBackAndGoesOn(t *testing.T) {
	const n, kept = 50_000, 100
	spec := joinSpecOf(0, 0, Shape{})
	spec.Right.IsOptional = true
	var paired, alone []int
	spec.Pair = func(_ int64, left, _ *joinTuple) bool { paired = append(paired, left.id); return true }
	j := NewJoin(spec).(*intervalJoin[joinTuple, joinTuple, int])
	tuple := func(id int) []joinTuple { return []joinTuple{{id, id / 10, int64(id / 2)}} }
	for id := range n {
		j.left.Add(tuple(id), 0)
	}
	j.right.Add(tuple(n-1), 0)
	j.Expire((n - kept) / 2)
	if nodes, keys := cap(j.left.tuples.nodes), cap(j.keys.Entries); max(nodes, keys) > 4*kept {
		t.Errorf("%d tuples have room for %d, and for %d keys", kept, nodes, keys)
	}

	j.right.Add(tuple(n-kept), (n-kept)/2)
	if slices.Sort(paired); !slices.Equal(paired, []int{n - kept, n - kept + 1, n - 2, n - 1}) {
		t.Errorf("paired %v", paired)
	}
	j.left.expired = func(_ int64, left, _ *joinTuple) bool { alone = append(alone, left.id); return true }
	j.Expire(End)
	if len(alone) != kept-len(paired) || entriesOf(j) > 0 {
		t.Errorf("%d tuples had no partner, and %d keys are left", len(alone), entriesOf(j))
	}
}

var joinShapes = map[string]Shape{"within": {}, "tumbling": Sliding(1000, 1000)}

func TestJoinAllocatesNothingInASteadyFlow(t *testing.T) {
	if invariants.Enabled {
		t.Skip("the race detector makes pools lose what they are given")
	}
	for name, shape := range joinShapes {
		spec := joinSpecOf(-500, 500, shape)
		spec.Left.IsOptional, spec.Right.IsOptional = true, true
		j, batch, now := NewJoin(spec), make([]joinTuple, 100), int64(0)
		flow := func() {
			for range 50 {
				for side, input := range inputsOf(j) {
					for i := range batch {
						batch[i] = joinTuple{key: (int(now) + i) * (side + 1), at: now + int64(i)}
					}
					input.Add(batch, now)
				}
				now += int64(len(batch))
				j.Expire(now)
			}
		}
		if n := testing.AllocsPerRun(20, flow); n > 0 {
			t.Errorf("%s: %v allocations for 10,000 tuples", name, n)
		}
	}
}

func TestJoinStopsWhenItIsToldTo(t *testing.T) {
	for name, shape := range joinShapes {
		spec, calls := joinSpecOf(0, 10, shape), 0
		spec.Left.IsOptional, spec.Right.IsOptional = true, true
		spec.Pair = func(int64, *joinTuple, *joinTuple) bool { calls++; return false }
		spec.Expired = spec.Pair

		j := NewJoin(spec)
		j.Left().Add(make([]joinTuple, 10), 0)
		j.Right().Add(make([]joinTuple, 10), 0)
		if calls != 1 {
			t.Errorf("%s: %d pairs", name, calls)
		}

		j, calls = NewJoin(spec), 0
		j.Left().Add(make([]joinTuple, 10), 0)
		j.Right().Add([]joinTuple{{key: 1}, {key: 2}}, 0)
		j.Expire(End)
		if calls != 1 {
			t.Errorf("%s: %d tuples with no partner", name, calls)
		}
	}
}
