package state

import (
	"encoding/binary"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/internal/wire"
)

func newJournal() *checkpoint.Journal {
	return checkpoint.NewJournal(checkpoint.Share{Layout: checkpoint.Layout{Key: new(checkpoint.Type)}}, checkpoint.Destination{}, false)
}

// A replica is what the Saves of one stored state add up to.
type replica struct {
	t       *testing.T
	journal *checkpoint.Journal
	isTimes bool // and not numbers
	entries map[uint64]uint64
	// sections are all that the journal has, from the last Save that wrote every entry.
	sections []checkpoint.Section
}

func newReplica(t *testing.T, isTimes bool) *replica {
	return &replica{t: t, journal: newJournal(), isTimes: isTimes}
}

func (r *replica) appendEntry(data []byte, key, value uint64) []byte {
	if data = binary.LittleEndian.AppendUint64(data, key); r.isTimes {
		return appendTime(data, int64(value))
	}
	return binary.LittleEndian.AppendUint64(data, value)
}

// save returns how many entries of each kind were written.
func (r *replica) save(save func(*checkpoint.Journal) error) map[checkpoint.SectionKind]int {
	r.t.Helper()
	err := save(r.journal)
	saved, endErr := r.journal.End()
	if err := errors.Join(err, endErr); err != nil {
		r.t.Fatal(err)
	}
	fresh := saved.Sections
	if len(fresh) > 0 && len(r.sections) > 0 && &fresh[0].Data[0] == &r.sections[0].Data[0] {
		fresh = fresh[len(r.sections):]
	} else {
		r.entries = map[uint64]uint64{}
	}
	r.sections = saved.Sections
	r.replay(fresh)
	written := map[checkpoint.SectionKind]int{}
	for _, s := range fresh {
		written[s.Kind] += s.Count
	}
	return written
}

func (r *replica) replay(sections []checkpoint.Section) {
	var d wire.Decoder
	for _, s := range sections {
		d.Reset(s.Data)
		for range s.Count {
			key := d.Uint64()
			if _, has := r.entries[key]; has != (s.Kind == checkpoint.Changed || s.Kind == checkpoint.Deleted) {
				r.t.Fatalf("key %d is in a section of kind %v, and whether it was saved is %t", key, s.Kind, has)
			}
			switch {
			case s.Kind == checkpoint.Deleted:
				delete(r.entries, key)
			case r.isTimes:
				r.entries[key] = uint64(d.Time().UnixNano())
			default:
				r.entries[key] = d.Uint64()
			}
		}
		if err := d.Finish(); err != nil {
			r.t.Fatal(err)
		}
	}
}

// live returns the entries as a restore reads them.
func (r *replica) live() []checkpoint.Section {
	s := checkpoint.Section{Kind: checkpoint.Keyed, Count: len(r.entries)}
	for _, key := range slices.Sorted(maps.Keys(r.entries)) {
		s.Data = r.appendEntry(s.Data, key, r.entries[key])
	}
	return []checkpoint.Section{s}
}

// inWaves returns a share that goes from 0 to 1 and back in so many steps.
func inWaves(step, period int) float64 {
	return float64(min(step%period, period-step%period)) * 2 / float64(period)
}

// bulky makes slabs small, so that a few hundred entries have to move.
type bulky struct {
	n uint64
	_ [maxSlabBytes / 32]byte
}

func TestSavesAddUpToTheState(t *testing.T) {
	const keys, ttl = 500, 2000
	for seed := range uint64(8) {
		if testing.Short() && seed != 4 {
			continue
		}
		r, now, clock := rand.New(rand.NewPCG(seed, 1)), int64(0), int64(0)
		spec := Spec[uint64, bulky]{Key: longCodec, AppendKey: encodedSpec.AppendKey, TTL: ttl, Now: func() int64 { return clock }, Value: Codec[bulky]{
			Append: func(v bulky, b []byte) ([]byte, error) { return longCodec.Append(v.n, b) },
			Decode: func(v *bulky, d *wire.Decoder) { v.n = d.Uint64() },
		}}
		if seed%2 == 0 {
			spec.NewIndex = NativeIndex[uint64, bulky]
		}
		k, shrank := newKeyed(t, spec), 0
		values, renewed := map[uint64]uint64{}, map[uint64]uint64{}
		savedValues, savedTimes := newReplica(t, false), newReplica(t, true)
		remove := func(key uint64) { delete(values, key); delete(renewed, key) }
		for step := range 24_000 {
			key, room := r.Uint64N(keys), k.store.entries.capacity
			k.scope.Enter(key)
			switch action := r.IntN(1000); {
			case action < 800 && r.Float64() < 3*inWaves(step, 12_000)-1.5:
				if clock = now - int64(seed/4)*r.Int64N(ttl); r.IntN(50) == 0 {
					clock = noTime
					delete(renewed, key)
				} else if at, ok := renewed[key]; !ok || clock > int64(at) {
					renewed[key] = uint64(clock)
				}
				k.Current().n++
				values[key]++
			case action < 800:
				k.Delete(key)
				remove(key)
			case action < 900:
				if value, ok := k.Lookup(key); ok {
					value.n++
					values[key]++
				}
			case action < 902:
				for key, value := range k.All() {
					value.n++
					if values[key]++; r.IntN(8) == 0 {
						k.Delete(key)
						remove(key)
					}
				}
			case action < 930:
				now += r.Int64N(60)
				k.Expire(now)
				for key := range values {
					if at, ok := renewed[key]; !ok {
						renewed[key] = uint64(now)
					} else if int64(at)+ttl < now {
						remove(key)
					}
				}
			case action < 950 && k.wantsTidy:
				k.Tidy()
			case action >= 990-20*int(seed%4):
				savedValues.save(k.Save)
				savedTimes.save(k.SaveRenewals)
				if !maps.Equal(savedValues.entries, values) || !maps.Equal(savedTimes.entries, renewed) {
					t.Fatalf("seed %d, step %d: %d values and %d times are saved, and differ from the model's %d and %d",
						seed, step, len(savedValues.entries), len(savedTimes.entries), len(values), len(renewed))
				}
				if r.IntN(100) == 0 {
					k, room = newKeyed(t, spec), 0
					owners := []*Keyed[uint64, bulky]{k}
					err := spec.Restore(streamOf(savedValues.live()), owners, modulo(1))
					if err := errors.Join(err, spec.RestoreRenewals(streamOf(savedTimes.live()), owners, modulo(1))); err != nil {
						t.Fatal(err)
					}
				}
			}
			if k.store.entries.capacity < room {
				shrank++
			}
		}
		if shrank == 0 {
			t.Errorf("seed %d: the state never shrank", seed)
		}
	}
}

func TestASaveWritesOnlyWhatHasChanged(t *testing.T) {
	type kinds = map[checkpoint.SectionKind]int
	const added, changed, deleted = checkpoint.Added, checkpoint.Changed, checkpoint.Deleted
	now := int64(1)
	k, timers := newKeyed(t, withTTL(encodedSpec, 100, &now)), newTimers(t, nativeTimerSpec)
	use := func(key uint64) { increment(k, key); timers.Set(key, now) }
	drop := func(key uint64) { k.Delete(key); timers.Clear(key) }
	savedValues, savedRenewals, savedTimers := newReplica(t, false), newReplica(t, true), newReplica(t, true)
	for _, step := range []struct {
		name          string
		do            func()
		values, times kinds
	}{
		{"a start", func() {
			for key := range uint64(100) {
				use(key)
			}
		}, kinds{added: 100}, kinds{added: 100}},
		{"nothing", func() { k.Lookup(100); drop(100); timers.Get(1) }, nil, nil},
		{"a use at the same time", func() { use(1) }, kinds{changed: 1}, nil},
		{"later uses", func() { now++; use(1); use(2); use(1) }, kinds{changed: 2}, kinds{changed: 2}},
		{"a Lookup", func() { k.Lookup(3) }, kinds{changed: 1}, nil},
		{"part of All", func() {
			for range k.All() {
				break
			}
		}, kinds{changed: 1}, nil},
		{"a key that comes and goes", func() { use(100); drop(100) }, nil, nil},
		{"a use and a deletion", func() { use(4); drop(4) }, kinds{deleted: 1}, kinds{deleted: 1}},
		{"a key that goes and comes", func() { drop(5); use(5); drop(5); use(5) }, kinds{deleted: 1, added: 1}, kinds{deleted: 1, added: 1}},
		{"an expiry", func() {
			k.Expire(102)
			for _, ok := timers.Next(2); ok; _, ok = timers.Next(2) {
				timers.Pop(false)
			}
		}, kinds{added: 3}, kinds{added: 3}},
	} {
		step.do()
		values, renewals, pending := savedValues.save(k.Save), savedRenewals.save(k.SaveRenewals), savedTimers.save(timers.Save)
		if !maps.Equal(values, step.values) || !maps.Equal(renewals, step.times) || !maps.Equal(pending, step.times) {
			t.Errorf("%s wrote %v of values, %v of renewals and %v of timers; want %v, and %v of times", step.name, values, renewals, pending, step.values, step.times)
		}
	}
}

func TestRenewalsWithoutValuesAreNotKept(t *testing.T) {
	now := int64(1)
	spec := withTTL(encodedSpec, 100, &now)
	k, saved := newKeyed(t, spec), newReplica(t, true)
	increment(k, 1)
	saved.save(k.SaveRenewals)
	k = newKeyed(t, spec)
	if err := spec.RestoreRenewals(streamOf(saved.live()), []*Keyed[uint64, uint64]{k}, modulo(1)); err != nil {
		t.Fatal(err)
	}
	increment(k, 2)
	if saved.save(k.SaveRenewals); !maps.Equal(saved.entries, map[uint64]uint64{2: 1}) {
		t.Errorf("the renewals are %v", saved.entries)
	}
}

func TestNoDeletionsAreGatheredWithoutCheckpoints(t *testing.T) {
	k := newKeyed(t, encodedSpec)
	for key := range uint64(1000) {
		increment(k, key)
		k.Delete(key - 500)
	}
	if n := k.store.changes.deleted.len; n > 0 {
		t.Errorf("%d deleted keys are kept", n)
	}
}

func TestAMovedEntryIsSavedAsItWouldHaveBeen(t *testing.T) {
	const keys, kept = 5000, 20
	now := int64(1)
	k, values, renewals := newKeyed(t, withTTL(encodedSpec, 100, &now)), newReplica(t, false), newReplica(t, true)
	for key := range uint64(keys) {
		increment(k, key)
	}
	for key := range uint64(keys - kept) {
		k.Delete(key)
	}
	values.save(k.Save)
	renewals.save(k.SaveRenewals)
	now++
	increment(k, keys-1)
	before, _ := k.Lookup(keys - 1)
	k.Tidy()
	want := map[checkpoint.SectionKind]int{checkpoint.Changed: 1}
	if ofValues, ofRenewals := values.save(k.Save), renewals.save(k.SaveRenewals); !maps.Equal(ofValues, want) || !maps.Equal(ofRenewals, want) {
		t.Errorf("wrote %v of values and %v of renewals, want %v", ofValues, ofRenewals, want)
	}
	if after, _ := k.Lookup(keys - 1); after == before || !maps.Equal(values.entries, contents(k)) {
		t.Errorf("the value at %p is now at %p, and %v is saved", before, after, values.entries)
	}
}
