package eventtime

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"time"
	"weak"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/internal/wire"
	"github.com/topoc-dev/topoc/runtime/internal/invariants"
)

// A reading's value is unique, and says nothing of when it arrived.
type reading struct {
	at, value int64
	time      time.Time
}

func newReading(at, value int64) reading { return reading{at, value, time.Unix(0, at)} }

// pop releases the first tuple alone.
func pop[T any](h *Held[T]) (first T, from string) {
	bound := End
	h.Release(&bound, func(_ int64, tuple *T, origin string) { first, from, bound = *tuple, origin, Beginning })
	return first, from
}

func newReadings() *Held[reading] {
	return NewHeld(FieldOf(func(r *reading) *time.Time { return &r.time }), func(a, b *reading) int { return cmp.Compare(a.value, b.value) })
}

func decodeReading(r *reading, d *wire.Decoder) {
	*r = newReading(int64(d.Uint64()), int64(d.Uint64()))
}

type arrival struct {
	reading
	origin string
}

func sortArrivals(all []arrival) {
	slices.SortStableFunc(all, func(a, b arrival) int {
		switch {
		case a.at != b.at:
			return cmp.Compare(a.at, b.at)
		case !HasSplit(a.origin) && !HasSplit(b.origin):
			return cmp.Compare(a.value, b.value)
		case !HasSplit(a.origin):
			return 1
		case !HasSplit(b.origin):
			return -1
		}
		return cmp.Compare(a.origin, b.origin)
	})
}

// savedReadings are read back in the order that they were written.
type savedReadings struct {
	*replay[uint64, writtenArrival]
	count int
}

type writtenArrival struct {
	arrival
	place int
}

func (s *savedReadings) update(h *Held[reading], all bool) (inOrder []arrival) {
	s.save(all, func(begin Begin) {
		h.Save(begin, func(kind checkpoint.SectionKind, number uint64, tuple *reading, origin string) {
			s.count++
			s.put(kind, number, writtenArrival{arrival{*cmp.Or(tuple, &reading{}), origin}, s.count})
		})
	})
	for _, a := range slices.SortedFunc(maps.Values(s.entries), func(a, b writtenArrival) int { return a.place - b.place }) {
		inOrder = append(inOrder, a.arrival)
	}
	return inOrder
}

// popLike pops up to most tuples, and returns what is left of the sorted model.
func popLike(t *testing.T, h *Held[reading], model []arrival, before int64, most int) []arrival {
	t.Helper()
	for ; ; most-- {
		at, ok := h.Next(before)
		if ok != (len(model) > 0 && model[0].at < before) || ok && at != model[0].at || h.Len() != len(model) {
			t.Fatalf("before %d: got %d, %t, of %d; want the first of %d: %v", before, at, ok, h.Len(), len(model), model[:min(len(model), 1)])
		}
		if !ok || most == 0 {
			return model
		}
		if tuple, origin := pop(h); (arrival{tuple, origin}) != model[0] {
			t.Fatalf("got %v from %q, want %v", tuple, origin, model[0])
		}
		model = model[1:]
	}
}

// releaseLike is popLike with Release, whose bound it lowers after most tuples.
func releaseLike(t *testing.T, h *Held[reading], model []arrival, before int64, most int) []arrival {
	t.Helper()
	bound := before
	h.Release(&bound, func(at int64, tuple *reading, origin string) {
		if (arrival{*tuple, origin}) != model[0] || at != tuple.at || at >= bound {
			t.Fatalf("before %d: got %v from %q at %d, want %v", bound, *tuple, origin, at, model[0])
		}
		if model, most = model[1:], most-1; most == 0 {
			bound = at
		}
	})
	if len(model) > 0 && model[0].at < bound || h.Len() != len(model) {
		t.Fatalf("before %d: %d tuples are left, want those of %d that are not due", bound, h.Len(), len(model))
	}
	return model
}

func TestHeldActsAsASortedList(t *testing.T) {
	saved := savedReadings{replay: newReplay[uint64, writtenArrival](t)}
	defer saved.wantChanges(checkpoint.Added, checkpoint.Deleted)
	for seed := range uint64(60) {
		r, h := rand.New(rand.NewPCG(seed, 1)), newReadings()
		grain, origins, batch := []int64{1, 1e6, 1e9}[seed%3], 1+r.IntN(1<<r.IntN(6)), 2<<r.IntN(8)
		earliest := []int64{0, -5e8}[r.IntN(2)] // the second breaks the watermark's promise
		var model []arrival
		for now := int64(-3e9); now < 3e9; now += r.Int64N(3e8) {
			for range r.IntN(600/batch + 2) {
				tuples, origin := make([]reading, r.IntN(batch)), strconv.Itoa(r.IntN(origins)+int(seed%2))
				if origin == "0" {
					origin = []string{"", "\x00a", "\x00b"}[r.IntN(3)]
				}
				for i := range tuples {
					tuples[i] = newReading(((now+earliest+r.Int64N(1e9))/grain+1)*grain, r.Int64())
					model = append(model, arrival{tuples[i], origin})
				}
				h.Add(tuples, origin)
				clear(tuples)
			}
			sortArrivals(model)
			switch r.IntN(8) {
			case 0:
				model = popLike(t, h, model, math.MaxInt64, 0)
			case 1:
				model = popLike(t, h, model, now, r.IntN(200))
				saved.update(h, r.IntN(4) == 0)
				model = releaseLike(t, h, model, now+1e8, 1+r.IntN(20))
				extra := arrival{newReading((now/grain+1)*grain+1e9, r.Int64()), "1"}
				h.Add([]reading{extra.reading}, extra.origin)
				model = append(model, extra)
				sortArrivals(model)
				stored := saved.update(h, false)
				if r.IntN(2) == 0 {
					h = newReadings()
					for _, a := range stored {
						h.Add([]reading{a.reading}, a.origin)
					}
				}
				if sortArrivals(stored); !slices.Equal(stored, model) {
					t.Fatalf("seed %d: %d tuples are saved, which are not the %d that are held", seed, len(stored), len(model))
				}
			case 2, 3, 4:
				model = releaseLike(t, h, model, now, r.IntN(2000))
			default:
				model = popLike(t, h, model, now, r.IntN(2000))
				model = popLike(t, h, model, now-1e8, 5)
			}
		}
		popLike(t, h, model, math.MaxInt64, math.MaxInt)
		if stored := saved.update(h, false); stored != nil {
			t.Errorf("nothing is held, and %d tuples are saved", len(stored))
		}
	}
}

func TestAStoredTupleMayHaveTheOriginOfTheOneBefore(t *testing.T) {
	var data []byte
	for _, key := range [][]byte{AppendOrigin(nil, ""), {0}, AppendOrigin(nil, "ab"), {0}, AppendOrigin(nil, "c")} {
		data = append(append(data, key...), make([]byte, 16)...)
	}
	var got []string
	err := RestoreHeld(checkpoint.Section{Count: 5, Data: data}, decodeReading, func(_ reading, origin string) error {
		got = append(got, origin)
		return nil
	})
	if want := []string{"", "", "ab", "ab", "c"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestRestoreHeldStopsAtAnError(t *testing.T) {
	errFull, tuple := errors.New("full"), string(make([]byte, 16))
	for data, want := range map[string]error{
		"\x00" + tuple: errNoOrigin, "\x01\x00" + tuple[1:]: wire.ErrShort, "\x01\x00" + tuple + "x": wire.ErrTrailing, "\x01\x01a" + tuple: errFull,
	} {
		err := RestoreHeld(checkpoint.Section{Count: 1, Data: []byte(data)}, decodeReading, func(_ reading, origin string) error {
			return map[string]error{"a": errFull}[origin]
		})
		if !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", data, err, want)
		}
	}
}

func TestAFewLateTuplesDoNotKeepABurstsMemory(t *testing.T) {
	h := newReadings()
	var model []arrival
	for i := range int64(200_000) {
		tuple := newReading(i, i)
		if i%100 == 0 {
			tuple = newReading(1e9, -i)
			model = append(model, arrival{tuple, "a"})
		}
		h.Add([]reading{tuple}, "a")
	}
	for _, ok := h.Next(1e9); ok; _, ok = h.Next(1e9) {
		pop(h)
	}
	if room := (len(h.pages.table) - len(h.pages.vacant)) * pageTuples; room > 12*len(model) || h.ready != nil {
		t.Errorf("%d tuples keep room for %d", len(model), room)
	}
	popLike(t, h, model, math.MaxInt64, math.MaxInt)
	if len(h.pages.table) > len(h.pages.vacant) {
		t.Error("nothing is held, and there are pages")
	}
}

func TestOriginsAreForgotten(t *testing.T) {
	h := newReadings()
	model := []arrival{{newReading(1e9, 0), "b"}, {newReading(1e9, 1), "a"}}
	for _, a := range model {
		h.Add([]reading{a.reading}, a.origin)
	}
	sortArrivals(model)
	saved := savedReadings{replay: newReplay[uint64, writtenArrival](t)}
	saved.update(h, false)
	for i := range int64(10 * spareOrigins) {
		a := arrival{newReading(i, i), strconv.Itoa(int(i))}
		h.Add([]reading{a.reading}, a.origin)
		popLike(t, h, append([]arrival{a}, model...), 1e9, 1)
	}
	if len(h.origins.numbers) > 2*spareOrigins {
		t.Errorf("%d origins are remembered", len(h.origins.numbers))
	}
	h.Add([]reading{newReading(1e9, 2)}, "c")
	model = append(model, arrival{newReading(1e9, 2), "c"})
	stored := saved.update(h, false)
	if sortArrivals(stored); !slices.Equal(stored, model) {
		t.Errorf("%v are saved, want %v", stored, model)
	}
	popLike(t, h, model, math.MaxInt64, math.MaxInt)
}

func TestASteadyFlowAllocatesNothing(t *testing.T) {
	if invariants.Enabled {
		t.Skip("the race detector makes pools drop things")
	}
	r, h, batch := rand.New(rand.NewPCG(1, 2)), newReadings(), make([]reading, 500)
	var now int64
	pass := func() {
		for _, origin := range []string{"b", "", "a"} {
			for i := range batch {
				now += 1e5
				batch[i] = newReading((now+r.Int64N(1e9))/1e6*1e6+1e6, r.Int64())
			}
			h.Add(batch, origin)
		}
		h.Release(&now, func(int64, *reading, string) {})
	}
	for range 50 {
		pass()
	}
	if allocations := testing.AllocsPerRun(100, pass); allocations > 0 {
		t.Errorf("%v allocations for 1,500 tuples", allocations)
	}
}

func TestAPoppedTupleCanBeCollected(t *testing.T) {
	h := newReadings()
	first := time.FixedZone("its own", 1)
	reference := weak.Make(first)
	h.Add([]reading{{time: time.Unix(1, 0).In(first)}, newReading(2e9, 0)}, "")
	pop(h)
	if runtime.GC(); reference.Value() != nil || h.Len() != 1 {
		t.Error("the tuple is still alive")
	}
	runtime.KeepAlive(h)
}
