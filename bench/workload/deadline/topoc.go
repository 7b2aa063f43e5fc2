// Package deadline sets and fires timers.
package deadline

//go:generate go tool topoc generate

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/topoc-dev/topoc/bench/workload/tally"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// patience ends a run in which a watermark never leaves its sender.
const patience = time.Minute

var start = time.Unix(1_700_000_000, 0)

type app struct {
	next  func(ctx context.Context, out *topo.Emitter[Request]) error
	fired func(key int64)
}

func (a *app) NewSource(t *SourceTask) (topo.Spout, error) {
	return topo.SpoutFunc(func(ctx context.Context) error { return a.next(ctx, t.Out.Request) }), nil
}

func (a *app) NewWatch(t *WatchTask) (WatchBolt, error) { return &watch{t.Timers.Expiry, a.fired}, nil }

type watch struct {
	expiry *topo.Timer[int64]
	fired  func(key int64)
}

func (w *watch) OnRequest(_ context.Context, r Request) error {
	if r.Due != 0 {
		w.expiry.Set(r.At.Add(r.Due))
	}
	return nil
}

func (w *watch) FireExpiry(_ context.Context, key int64, _ time.Time) error {
	w.fired(key)
	return nil
}

// SetAndFire has one task set a timer for each of so many keys, at random times, and
// fire them once all are set. The sum is that of the keys that fired.
func SetAndFire(keys int64) (sum tally.Sum, err error) {
	numbers, r := tally.Range{End: keys}, rand.New(rand.NewPCG(1, 2))
	err = NewDeadline(&app{
		fired: func(key int64) { sum.Add(key, 1) },
		next: func(_ context.Context, out *topo.Emitter[Request]) error {
			from, to := numbers.Take()
			for i := from; i < to; i++ {
				out.Emit(Request{Key: i, At: start.Add(time.Duration(i) * time.Microsecond), Due: time.Hour + time.Duration(r.Int64N(int64(time.Hour)))})
			}
			if from == to {
				out.Emit(Request{At: start.Add(3 * time.Hour)})
				return topo.ErrDone
			}
			return nil
		},
	}).Run(context.Background())
	return sum, err
}

// Delays returns, for each burst, the time from the Emit that takes the watermark past
// a timer to its firing. The bolt has two tasks, and that tuple goes to the timer's in
// half of the bursts. The spout blocks until the timer has fired, and then rests.
func Delays(bursts int, length int64, rest func()) (delays []time.Duration, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	fired := make(chan time.Time, 1)
	err = NewDeadline(&app{
		fired: func(int64) { fired <- time.Now() },
		next: func(ctx context.Context, out *topo.Emitter[Request]) error {
			if len(delays) == bursts {
				return topo.ErrDone
			}
			at := start.Add(time.Duration(len(delays)) * time.Minute)
			out.Emit(Request{At: at, Due: time.Second})
			for i := range length - 1 {
				out.Emit(Request{Key: i, At: at.Add(time.Duration(i) * time.Microsecond)})
			}
			sent := time.Now()
			out.Emit(Request{Key: int64(len(delays)), At: at.Add(2 * time.Second)})
			select {
			case at := <-fired:
				delays = append(delays, at.Sub(sent))
				rest()
			case <-ctx.Done():
			}
			return nil
		},
	}).Run(ctx, topo.Parallelism("watch", 2))
	if err == nil && len(delays) != bursts {
		err = fmt.Errorf("%d of %d timers fired within %v", len(delays), bursts, patience)
	}
	return delays, err
}
