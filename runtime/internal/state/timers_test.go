package state

import (
	"cmp"
	"encoding/binary"
	"iter"
	"maps"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/internal/wire"
)

var nativeTimerSpec = TimerSpec[uint64]{
	Key: longCodec, AppendKey: encodedSpec.AppendKey, NewIndex: NativeIndex[uint64, Deadline],
	Compare: func(a, b *uint64) int { return cmp.Compare(*a, *b) },
}

func newTimers(t testing.TB, spec TimerSpec[uint64]) *Timers[uint64] {
	return NewTimers(spec, func(err error) { t.Error(err) })
}

// sectionsOf returns what a method such as Save gives.
func sectionsOf(t *testing.T, save func(*checkpoint.Journal) error) []checkpoint.Section {
	j := newJournal()
	err := save(j)
	saved, endErr := j.End()
	if err != nil || endErr != nil {
		t.Fatal(err, endErr)
	}
	return saved.Sections
}

func streamOf(sections []checkpoint.Section) iter.Seq2[checkpoint.Section, error] {
	return func(yield func(checkpoint.Section, error) bool) {
		for _, s := range sections {
			if !yield(s, nil) {
				return
			}
		}
	}
}

func modulo(n int) func([]byte) int {
	return func(key []byte) int { return int(binary.LittleEndian.Uint64(key) % uint64(n)) }
}

type timerModel struct {
	pending map[uint64]int64
	spent   map[uint64]bool
}

func (m timerModel) first() (key uint64, at int64) {
	key, at = math.MaxUint64, math.MaxInt64
	for k, a := range m.pending {
		if a < at || a == at && k < key {
			key, at = k, a
		}
	}
	return key, at
}

func TestTimersActAsAMap(t *testing.T) {
	for seed := range uint64(40) {
		r, spec := rand.New(rand.NewPCG(seed, 1)), nativeTimerSpec
		if seed%4 == 0 {
			spec.NewIndex = nil
		}
		timers, model := newTimers(t, spec), timerModel{map[uint64]int64{}, map[uint64]bool{}}
		keys, times, grain, now := uint64(4<<r.IntN(6)), int64(2<<r.IntN(10)), int64(1)<<r.IntN(40), int64(-200)
		saved := newReplica(t, true)
		firings := 1 + r.IntN(30) // in 100 steps
		for step := range 8000 {
			key := r.Uint64N(keys)
			switch action := r.IntN(100); {
			case action < firings:
				before := []int64{math.MaxInt64, now * grain, (now + times/2) * grain}[r.IntN(3)]
				wantKey, wantAt := model.first()
				at, ok := timers.Next(before)
				if ok != (wantAt < before) || ok && at != wantAt {
					t.Fatalf("seed %d, step %d: Next(%d) = %d, %t; the first is at %d", seed, step, before, at, ok, wantAt)
				}
				if last := r.IntN(200) == 0; ok && r.IntN(4) > 0 {
					if key := timers.Pop(last); key != wantKey {
						t.Fatalf("seed %d, step %d: key %d fired, want %d", seed, step, key, wantKey)
					}
					delete(model.pending, wantKey)
					model.spent[wantKey] = last
				}
			case action < 80:
				at := (now + r.Int64N(times) - times/8) * grain
				if timers.Set(key, at); !model.spent[key] {
					model.pending[key] = at
				}
			case action < 98:
				timers.Clear(key)
				delete(model.pending, key)
			case r.IntN(40) > 0:
				now++
				if saved.save(timers.Save); !maps.EqualFunc(saved.entries, model.pending, func(a uint64, b int64) bool { return int64(a) == b }) {
					t.Fatalf("seed %d, step %d: %v is saved, want %v", seed, step, saved.entries, model.pending)
				}
			default:
				saved.save(timers.Save)
				timers = newTimers(t, spec)
				if err := spec.Restore(streamOf(saved.live()), []*Timers[uint64]{timers}, modulo(1)); err != nil {
					t.Fatal(err)
				}
				clear(model.spent)
			}
			want, isSet := model.pending[key]
			if at, ok := timers.Get(key); at != want || ok != isSet || timers.Len() != len(model.pending) {
				t.Fatalf("seed %d, step %d: key %d has %d, %t, of %d; want %d, %t, of %d", seed, step, key, at, ok, timers.Len(), want, isSet, len(model.pending))
			}
		}
	}
}

func TestTimersFollowTheirKeys(t *testing.T) {
	const keys = 120_000 // more than one section of each task holds
	atOf := func(key uint64) int64 { return int64(key/1000)*1e9 - 5e10 - 1 }
	before := []*Timers[uint64]{newTimers(t, nativeTimerSpec), newTimers(t, nativeTimerSpec)}
	for _, key := range rand.New(rand.NewPCG(1, 2)).Perm(keys) {
		before[key%2].Set(uint64(key), atOf(uint64(key)))
	}
	sections := append(sectionsOf(t, before[0].Save), sectionsOf(t, before[1].Save)...)
	owners := []*Timers[uint64]{newTimers(t, nativeTimerSpec), nil, newTimers(t, nativeTimerSpec)}
	if err := nativeTimerSpec.Restore(streamOf(sections), owners, modulo(3)); err != nil || len(sections) < 4 {
		t.Fatalf("%d sections: %v", len(sections), err)
	}
	for key := range uint64(keys) {
		if owner := owners[key%3]; owner != nil {
			if at, ok := owner.Next(math.MaxInt64); !ok || at != atOf(key) || owner.Pop(false) != key {
				t.Fatalf("key %d did not fire in its turn", key)
			}
		}
	}
	if left := sectionsOf(t, owners[0].Save); left != nil || owners[2].Len() != 0 {
		t.Error("some timers are left")
	}
}

func TestManyTimersFireInOrder(t *testing.T) {
	const keys = 3 * cachedTimers
	for _, ties := range []int{1, 7, keys} {
		timers := newTimers(t, nativeTimerSpec)
		for _, key := range rand.New(rand.NewPCG(1, 2)).Perm(keys) {
			timers.Set(uint64(key), int64(key/ties/2))
			timers.Set(uint64(key), int64(key/ties))
		}
		for key := range keys {
			if at, ok := timers.Next(keys); !ok || at != int64(key/ties) || timers.Pop(false) != uint64(key) {
				t.Fatalf("with %d at a time, key %d did not fire in its turn", ties, key)
			}
		}
	}
}

// The time is 0, which a place that was never used must not be taken to have.
func TestTimersMoveWhileTheyFire(t *testing.T) {
	const keys, oneIn = 20_000, 50
	timers := newTimers(t, nativeTimerSpec)
	for key := range uint64(keys) {
		timers.Set(key, 0)
	}
	for _, firesFirst := range []bool{false, true} {
		if timers.Next(1); firesFirst {
			timers.Pop(false)
		}
		for key := range uint64(keys) {
			if key%oneIn != 0 {
				timers.Clear(key)
			}
		}
		for key := range uint64(keys) {
			if key%oneIn != 0 {
				timers.Set(key, 1)
			}
		}
	}
	for key := uint64(oneIn); key < keys; key += oneIn {
		if _, ok := timers.Next(1); !ok || timers.Pop(false) != key {
			t.Fatalf("key %d did not fire in its turn", key)
		}
	}
	if at, _ := timers.Next(2); at != 1 {
		t.Errorf("the next time is %d", at)
	}
}

func TestATimerIsSavedAsItsKeyAndATimeInUTC(t *testing.T) {
	for _, at := range []int64{math.MinInt64, -1, 0, math.MaxInt64} {
		saved, restored := newTimers(t, nativeTimerSpec), newTimers(t, nativeTimerSpec)
		saved.Set(7, at)
		sections := sectionsOf(t, saved.Save)
		if want := wire.AppendTime(binary.LittleEndian.AppendUint64(nil, 7), time.Unix(0, at).UTC()); string(sections[0].Data) != string(want) {
			t.Errorf("%d is saved as %x, want %x", at, sections[0].Data, want)
		}
		err := nativeTimerSpec.Restore(streamOf(sections), []*Timers[uint64]{restored}, modulo(1))
		if got, ok := restored.Get(7); err != nil || !ok || got != at {
			t.Errorf("%d came back as %d, %t: %v", at, got, ok, err)
		}
	}
}

func TestTimersMemoryFollowsThePending(t *testing.T) {
	const steps = 100_000
	for name, step := range map[string]func(timers *Timers[uint64], i int64){
		"ever later":      func(timers *Timers[uint64], i int64) { timers.Set(uint64(i%10), i) },
		"ever earlier":    func(timers *Timers[uint64], i int64) { timers.Set(uint64(i%10), -i) },
		"at one time":     func(timers *Timers[uint64], _ int64) { timers.Clear(1); timers.Set(1, 5) },
		"ever newer keys": func(timers *Timers[uint64], i int64) { timers.Set(uint64(i+10), 1e18+i); timers.Clear(uint64(i)) },
		"a cleared burst": func(timers *Timers[uint64], i int64) {
			if i < steps/2 {
				timers.Set(uint64(i), i)
			} else if i%5000 != 0 {
				timers.Clear(uint64(i - steps/2))
			}
		},
	} {
		timers := newTimers(t, nativeTimerSpec)
		for i := range int64(steps) {
			step(timers, i)
		}
		if room, reminders := timers.store.entries.capacity, timers.wheel.Len(); max(room, reminders) > 3*spareTimers {
			t.Errorf("%s: %d timers keep %d places and %d reminders", name, timers.Len(), room, reminders)
		}
		pending, fired := timers.Len(), 0
		for _, ok := timers.Next(math.MaxInt64); ok; _, ok = timers.Next(math.MaxInt64) {
			timers.Pop(false)
			fired++
		}
		if fired != pending || fired == 0 {
			t.Errorf("%s: %d of %d timers fired", name, fired, pending)
		}
	}
}

// BenchmarkTimers sets a timer for each of many keys, and then fires them all.
func BenchmarkTimers(b *testing.B) {
	for name, atOf := range map[string]func(i, key uint64) int64{
		"in order": func(i, _ uint64) int64 { return int64(i) * 1e5 },
		"random":   func(_, key uint64) int64 { return int64(key >> 22) },
		"one time": func(_, _ uint64) int64 { return 0 },
	} {
		for size, keys := range map[string]uint64{"1M": 1e6, "10M": 1e7} {
			b.Run(name+"/"+size, func(b *testing.B) {
				for b.Loop() {
					timers := newTimers(b, nativeTimerSpec)
					for i := range keys {
						key := i * 0x9e3779b97f4a7c15
						timers.Set(key, 1.7e18+atOf(i, key))
					}
					for _, ok := timers.Next(1.8e18); ok; _, ok = timers.Next(1.8e18) {
						timers.Pop(false)
					}
				}
				b.ReportMetric(float64(b.Elapsed())/float64(keys)/float64(b.N), "ns/timer")
			})
		}
	}
}
