package state

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/topoc-dev/topoc/bench/workload/tally"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// AccountBytes is the size of a key and its value.
const AccountBytes = 16 + 32

// A Bank is a job with many accounts, of which a thousandth change between checkpoints.
type Bank struct {
	Accounts int64
	// Checkpoints is how many are measured, once every account is open and saved.
	Checkpoints int
	// Reached is called by the spout as each phase begins.
	Reached func(Phase)
	// Closes has the job end by closing all but a thousandth of the accounts.
	Closes bool
}

// A Phase is a part of a [Bank]'s run.
type Phase int

// The phases, in order.
const (
	Opening Phase = iota
	Changing
	Closing
	Closed
)

// Pauses are a bolt's longest waits while accounts are [Changing].
type Pauses struct {
	// Saving lasts from its checkpoint hook to its next tuple, and Any from any tuple to the next.
	Saving, Any time.Duration
}

// Run needs an empty folder, and stops the job at its end.
func (b Bank) Run(dir string, interval time.Duration) (Pauses, error) {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	r := &bankRun{Bank: b, stop: stop}
	if err := NewAccounts(r).Run(ctx, topo.Checkpoints(dir, interval), topo.DrainTimeout(10*time.Minute)); err != nil {
		return Pauses{}, err
	}
	if b.Closes && r.open != b.Accounts/1000 || !b.Closes && (r.open != b.Accounts || r.booked != r.changes) {
		return Pauses{}, fmt.Errorf("%d accounts are open, with %d of %d changes", r.open, r.booked, r.changes)
	}
	return r.pauses, nil
}

type bankRun struct {
	Bank
	stop                  func()
	phase                 atomic.Int32
	pauses                Pauses
	changes, booked, open int64
}

func (r *bankRun) enter(p Phase) {
	r.Reached(p)
	r.phase.Store(int32(p))
}

func change(account int64, effect Effect) Change {
	return Change{Bank: account % 1000, Number: account / 1000, Effect: effect}
}

func (r *bankRun) NewTeller(t *TellerTask) (topo.Spout, error) {
	checkpoints, random := countCheckpoints(t.Task), rand.New(rand.NewPCG(1, 2))
	emit := func(account int64, effect Effect) {
		t.Out.Change.Emit(change(account, effect))
		if effect == EffectAdd {
			r.changes++
			t.State.Changes.Set(r.changes)
		}
	}
	var next, until, changed int64 // an account, and two checkpoints
	// settled reports whether two checkpoints have followed the first call of a phase.
	settled := func() bool {
		if until == 0 {
			until = checkpoints.Load() + 2
		}
		return checkpoints.Load() >= until
	}
	return topo.SpoutFunc(func(context.Context) error {
		switch phase, taken := Phase(r.phase.Load()), checkpoints.Load(); {
		case phase != Changing && phase != Closed && next < r.Accounts:
			for end := min(next+tally.RunLength, r.Accounts); next < end; next++ {
				if phase == Opening {
					emit(next, EffectAdd)
				} else if next%1000 != 0 {
					emit(next, EffectRemove)
				}
			}
		case phase == Opening && settled():
			r.enter(Changing)
			until = taken + int64(r.Checkpoints)
		case phase == Changing && taken >= until:
			if r.enter(Closing); !r.Closes {
				r.enter(Closed)
			}
			next, until = 0, 0
		case phase == Changing && taken > changed:
			for range r.Accounts / 1000 {
				emit(random.Int64N(r.Accounts), EffectAdd)
			}
			changed = taken
		case phase == Closing && settled():
			r.enter(Closed)
		case phase == Closed:
			r.stop()
		default:
			for range tally.RunLength {
				emit(0, EffectNone)
			}
		}
		return nil
	}), nil
}

func (r *bankRun) NewBook(t *BookTask) (BookBolt, error) {
	accounts, start := t.State.Account, time.Now()
	var last, hooked time.Duration
	t.OnCheckpoint(func(context.Context, uint64) error {
		hooked = time.Since(start)
		return nil
	})
	t.OnClose(func() error {
		r.open = int64(accounts.Len())
		for _, a := range accounts.All() {
			r.booked += a.Changes
		}
		return nil
	})
	return BookFunc(func(_ context.Context, c Change) error {
		if Phase(r.phase.Load()) == Changing {
			now := time.Since(start)
			if last > 0 {
				r.pauses.Any = max(r.pauses.Any, now-last)
			}
			if last > 0 && hooked > last {
				r.pauses.Saving = max(r.pauses.Saving, now-hooked)
			}
			last = now
		}
		switch c.Effect {
		case EffectAdd:
			accounts.Current().Changes++
		case EffectRemove:
			accounts.Delete(BookKey{c.Bank, c.Number})
		case EffectNone:
		}
		return nil
	}), nil
}

// RestoreAccounts starts from what a [Bank] has saved, gives restored the number of
// accounts of each task in this process, and stops.
func RestoreAccounts(restored func(accounts int), options ...topo.Option) error {
	return NewAccounts(&auditor{restored}).Run(context.Background(), append(options, topo.UntilCaughtUp())...)
}

type auditor struct{ restored func(int) }

func (*auditor) NewTeller(*TellerTask) (topo.Spout, error) {
	return topo.SpoutFunc(func(context.Context) error { return topo.ErrIdle }), nil
}

func (a *auditor) NewBook(t *BookTask) (BookBolt, error) {
	a.restored(t.State.Account.Len())
	return BookFunc(func(context.Context, Change) error { return nil }), nil
}
