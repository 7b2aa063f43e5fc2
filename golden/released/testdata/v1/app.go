// Package v1 is a program as a user of the first release has it, with the code
// that release generated. Nothing in this folder may change.
package v1

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/topoc-dev/topoc/runtime/topo"
)

// An App implements the components, for one run.
type App struct {
	// Out gets the report, which is the same however the run was interrupted.
	Out io.Writer
	// Stop, if set, is called halfway through the input, which then pauses.
	Stop func()
	// First is set to the id of the event that the run starts with.
	First int64

	ticked atomic.Bool
}

func (a *App) NewSource(t *SourceTask) (topo.Spout, error) {
	a.First = t.State.Next.Get()
	return topo.SpoutFunc(func(context.Context) error {
		id := t.State.Next.Get()
		switch {
		case !a.ticked.Load():
			return topo.ErrIdle
		case id == Events/2 && a.Stop != nil:
			a.Stop()
			return topo.ErrIdle
		case id == Events:
			return topo.ErrDone
		}
		e := NewEvent(id)
		t.Out.Event.Emit(e)
		t.Out.Word.Emit(Word{Word: e.User})
		clear(e.Raw) // Emit has copied these
		clear(e.Headers)
		t.State.Next.Set(id + 1)
		targets := t.Out.Job.Targets()
		return t.Out.Job.EmitDirect(targets[int(id)%len(targets)], Job{ID: id})
	}), nil
}

func (*App) NewCheck(t *CheckTask) (CheckBolt, error) {
	tried := map[int64]bool{}
	return CheckFunc(func(_ context.Context, e Event) error {
		again := tried[e.ID]
		tried[e.ID] = true
		switch {
		case e.ID%10 == 5:
			return errors.New("always")
		case e.ID%10 == 7:
			return topo.Permanent(errors.New("permanent"))
		case e.ID%10 == 3 && !again:
			clear(e.Words) // the retry gets the tuple as it arrived
			return errors.New("once")
		}
		t.Out.Event.Emit(e)
		return nil
	}), nil
}

func (*App) NewRejects(t *RejectsTask) (RejectsBolt, error) {
	t.OnDrain(func(context.Context) error {
		for user, errs := range t.State.Errors.All() {
			t.Out.Note.Emit(Note{What: fmt.Sprintf("rejects[%d] %s %q", t.Index(), user, *errs), N: int64(len(*errs))})
		}
		return nil
	})
	return RejectsFunc(func(_ context.Context, f topo.Failed[Event]) error {
		errs := t.State.Errors.Current()
		*errs = append(*errs, fmt.Sprintf("%d: %s, tried %d", f.Tuple.ID, f.Err, f.Attempts))
		return nil
	}), nil
}

type users struct {
	*UsersTask
	app     *App
	lookups *topo.Async[int64]
}

func (a *App) NewUsers(t *UsersTask) (UsersBolt, error) {
	t.OnDrain(func(context.Context) error {
		for user, last := range t.State.Last.All() {
			got, err := last.MarshalBinary()
			if err != nil {
				return err
			}
			want, err := NewEvent(last.ID).AppendBinary(nil)
			if err != nil {
				return err
			}
			sum, _ := t.State.Sum.Lookup(user)
			what := fmt.Sprintf("users[%d] %s last %d intact %t", t.Index(), user, last.ID, bytes.Equal(got, want))
			t.Out.Note.Emit(Note{What: what, N: *sum})
		}
		return nil
	})
	return users{t, a, topo.NewAsync[int64](t.Task, 4)}, nil
}

func (u users) OnEvent(_ context.Context, e Event) error {
	*u.State.Last.Current() = e
	u.lookups.Go(
		func(context.Context) (int64, error) { return e.ID, nil },
		func(_ context.Context, id int64) error {
			*u.State.Sum.Current() += id
			return nil
		})
	return nil
}

func (u users) Tick(context.Context, time.Time) error {
	u.app.ticked.Store(true)
	return nil
}

func (*App) NewMixed(t *MixedTask) (MixedBolt, error) {
	t.OnDrain(func(context.Context) error {
		for k, ids := range t.State.Ids.All() {
			what := fmt.Sprintf("mixed[%d] %x %d %v %v %q %v %v %v %v",
				t.Index(), k.Raw, k.At.Unix(), k.Color, k.PointX, k.Words, k.Addr, k.Amount, k.Part, *ids)
			t.Out.Note.Emit(Note{What: what, N: int64(len(*ids))})
		}
		return nil
	})
	return MixedFunc(func(_ context.Context, e Event) error {
		ids := t.State.Ids.Current()
		*ids = append(*ids, e.ID)
		return nil
	}), nil
}

// A tally counts in a task's state.
type tally struct {
	task *topo.Task
	seen *topo.Value[map[string]int64]
}

// newTally returns a tally whose counts are emitted on the drain.
func newTally(t *topo.Task, seen *topo.Value[map[string]int64], out *topo.Emitter[Note]) tally {
	t.OnDrain(func(context.Context) error {
		for what, n := range seen.Get() {
			out.Emit(Note{What: t.Component() + " " + what, N: n})
		}
		return nil
	})
	return tally{t, seen}
}

func (t tally) add(what string, n int64) error {
	seen := t.seen.Get()
	if seen == nil {
		seen = map[string]int64{}
	}
	seen[what] += n
	t.seen.Set(seen)
	return nil
}

// here is for groupings that leave nothing to chance: it counts for each task apart.
func (t tally) here(what string, n int64) error {
	return t.add(fmt.Sprintf("%s[%d]", what, t.task.Index()), n)
}

type spread struct{ tally }

func (*App) NewSpread(t *SpreadTask) (SpreadBolt, error) {
	return spread{newTally(t.Task, t.State.Seen, t.Out.Note)}, nil
}

func (s spread) OnShuffled(_ context.Context, e Event) error   { return s.add("shuffled", e.ID) }
func (s spread) OnLocal(_ context.Context, e Event) error      { return s.add("local", e.ID) }
func (s spread) OnPartial(_ context.Context, e Event) error    { return s.add("partial", e.ID) }
func (s spread) OnEverywhere(_ context.Context, e Event) error { return s.here("everywhere", e.ID) }
func (s spread) OnFirst(_ context.Context, e Event) error      { return s.here("first", e.ID) }
func (s spread) OnRouted(_ context.Context, e Event) error     { return s.here("routed", e.ID) }

func (s spread) OnJob(_ context.Context, j Job) error {
	if j.ID == 11 {
		return errors.New("to be skipped")
	}
	return s.here("job", j.ID)
}

func (*App) NewByColor(_ *topo.Task, targets []topo.TaskID) (topo.Router[Event], error) {
	return func(e Event, dst []topo.TaskID) []topo.TaskID { return append(dst, targets[e.Color]) }, nil
}

type keys struct{ tally }

func (*App) NewKeys(t *KeysTask) (KeysBolt, error) {
	return keys{newTally(t.Task, t.State.Seen, t.Out.Note)}, nil
}

func (k keys) OnID(_ context.Context, e Event) error      { return k.here("id", e.ID) }
func (k keys) OnNumbers(_ context.Context, e Event) error { return k.here("numbers", e.ID) }
func (k keys) OnScore(_ context.Context, e Event) error   { return k.here("score", e.ID) }
func (k keys) OnRaw(_ context.Context, e Event) error     { return k.here("raw", e.ID) }
func (k keys) OnAt(_ context.Context, e Event) error      { return k.here("at", e.ID) }
func (k keys) OnNote(_ context.Context, e Event) error    { return k.here("note", e.ID) }
func (k keys) OnAmount(_ context.Context, e Event) error  { return k.here("amount", e.ID) }
func (k keys) OnWord(_ context.Context, w Word) error     { return k.here("word "+w.Word, 1) }

func (a *App) NewReport(t *ReportTask) (ReportBolt, error) {
	t.OnDrain(func(context.Context) error {
		totals := t.State.Totals.Get()
		for _, what := range slices.Sorted(maps.Keys(totals)) {
			if _, err := fmt.Fprintf(a.Out, "%s = %d\n", what, totals[what]); err != nil {
				return err
			}
		}
		return nil
	})
	totals := tally{t.Task, t.State.Totals}
	return ReportFunc(func(_ context.Context, n Note) error { return totals.add(n.What, n.N) }), nil
}
