package link

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/topoc-dev/topoc/bench/workload/tally"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// Progress is what a bolt of [Count] tells of itself.
type Progress struct {
	Worker, PID int
	// Resumed says that the first tuple after a restore was the one due. Otherwise
	// the news is that a checkpoint with some tuples in it is complete.
	Resumed bool
}

// Count is one of two workers, each with a bolt that must see 0, 1, 2 and so on, for ever.
func Count(tell func(Progress), opts ...topo.Option) error {
	return NewRelay(&relay{tell}).Run(context.Background(), opts...)
}

type relay struct{ tell func(Progress) }

func (*relay) NewNumbers(t *NumbersTask) (topo.Spout, error) {
	return topo.SpoutFunc(func(context.Context) error {
		time.Sleep(time.Millisecond)
		next := t.State.Next.Get()
		for i := range int64(tally.RunLength) {
			t.Out.Number.Emit(Number{Value: next + i})
		}
		t.State.Next.Set(next + tally.RunLength)
		return nil
	}), nil
}

func (r *relay) NewFollow(t *FollowTask) (FollowBolt, error) {
	restored, saved := t.State.Next.Get(), false
	t.OnCheckpoint(func(context.Context, uint64) error {
		saved = t.State.Next.Get() > 0
		return nil
	})
	t.OnCommit(func(context.Context, uint64) error {
		if saved {
			r.tell(Progress{Worker: t.Worker(), PID: os.Getpid()})
		}
		return nil
	})
	return FollowFunc(func(_ context.Context, n Number) error {
		if want := t.State.Next.Get(); n.Value != want {
			return fmt.Errorf("got %d, want %d", n.Value, want)
		}
		if t.State.Next.Set(n.Value + 1); restored > 0 && n.Value == restored {
			r.tell(Progress{Worker: t.Worker(), PID: os.Getpid(), Resumed: true})
		}
		return nil
	}), nil
}
