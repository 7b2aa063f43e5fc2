package topo_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/e2e/mesh"
	"github.com/topoc-dev/topoc/runtime/internal/engine"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func TestTasksMayNameTheirConnectorStateDifferently(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var handled, restored, commits atomic.Int64
		var j journal
		sink := bolt("sink", "src", shuffle, func(task task) handler {
			var own int64
			saved, err := (*engine.Task)(task.Task).KeepState(fmt.Sprint("shard ", task.Index()), func(uint64) ([]byte, error) { return json.Marshal(own) })
			if err != nil || len(saved) > 0 && json.Unmarshal(saved[task.Index()], &own) != nil {
				t.Errorf("restored %v, error %v", saved, err)
			}
			restored.Add(own)
			task.OnCommit(func(context.Context, uint64) error { commits.Add(1); return nil })
			task.OnClose(func() error { j.add("%s", task); return nil })
			return each(func(item) { own++; handled.Add(1) })(task)
		})
		top, m := topology(resumable("src", 1000, 1, 10*time.Millisecond), sink), mesh.WithStore(t, 1)
		for _, m.Workers = range []int{2, 2, 3, 1, 5} {
			before := handled.Load()
			restored.Store(0)
			noError(t, runFor(t, time.Second, top, m.Option(), topo.Parallelism("sink", 3)))
			if restored.Load() != before || handled.Load() == before {
				t.Fatalf("on %d workers, restored %d of %d tuples and went on to %d", m.Workers, restored.Load(), before, handled.Load())
			}
		}

		// With a task fewer, no worker has a use for the third state.
		for _, m.Workers = range []int{1, 2, 5} {
			j.entries = nil
			before := handled.Load() + commits.Load()
			errorSays(t, top.Run(t.Context(), m.Option(), topo.Parallelism("sink", 2)), "state shard 2 of sink, which the topology no longer has")
			if handled.Load()+commits.Load() != before || j.String() != "sink sink" {
				t.Errorf("on %d workers, a refused start had effects, or closed only %q", m.Workers, &j)
			}
		}
	})
}

func TestTooManyLinksAreRefusedAtOnce(t *testing.T) {
	top := topology(numbers(1, nil), bolt("wide", "src", shuffle, ignore), bolt("fused", "wide", fused, ignore), bolt("also", "src", shuffle, ignore))
	planned := func(workers int, options ...topo.Option) error {
		driver := engine.Driver{Workers: workers, Run: func(context.Context, *engine.Job) error { return nil }}
		return top.Run(t.Context(), append(options, topo.Option(engine.NewOption(func(c *engine.Config) { c.Driver = driver })))...)
	}
	tasks := func(src, wide, also int) []topo.Option {
		return []topo.Option{topo.Parallelism("src", src), topo.Parallelism("wide", wide), topo.Parallelism("also", also)}
	}
	errorSays(t, top.Run(t.Context(), tasks(4096, 4096, 1)...), "16781312 links", "the limit is 2097152", "the 4096 tasks of src to the 4096 of wide")
	errorSays(t, planned(0, append(tasks(1024, 1025, 1024), topo.SimulateWorkers(32))...), "1024 tasks of src to the 1025 of wide")
	noError(t, planned(0, tasks(1024, 1024, 1024)...))
	noError(t, planned(32, tasks(4096, 4096, 1)...))
	if err := planned(2, tasks(4096, 4096, 1)...); !strings.Contains(fmt.Sprint(err), "the limit is") {
		t.Errorf("on two workers: %v", err)
	}
}
