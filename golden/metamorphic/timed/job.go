package timed

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/topoc-dev/topoc/golden/metamorphic/timed/plan"
	"github.com/topoc-dev/topoc/golden/metamorphic/workload"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// A Builder gives a generated New function components that call f.
type Builder func(f *Factory) *topo.Topology

// Main serves a request with the builders, which are filed by seed. Their plans are those of draw.
func Main(draw func(seed, records int) *plan.Topology, lateRound func(time.Duration) topo.Option, builders map[int]Builder) {
	workload.Serve(func(request workload.Request) (Result, error) {
		j := &job{Request: request, plan: draw(request.Seed, request.Config.Tuples), lateRound: lateRound}
		return j.execute(builders[request.Seed])
	})
}

// A job is all the runs of a request. After a kill, the next process takes it up.
type job struct {
	workload.Request
	journal
	plan      *plan.Topology
	lateRound func(time.Duration) topo.Option
}

func (j *job) execute(build Builder) (Result, error) {
	if j.Config.Kills() > 0 {
		if err := j.resume(j.CheckpointDir); err != nil {
			return Result{}, err
		}
	}
	for i := len(j.traces); i < len(j.Config.Runs); i++ {
		if err := j.run(i, build); err != nil {
			return Result{}, fmt.Errorf("run %d: %w", i, err)
		}
	}
	stored, err := storedEntries(j.CheckpointDir)
	if err != nil {
		return Result{}, err
	}
	result := Result{Observations: plan.Observations{}, Runs: j.traces, Stored: stored}
	published, err := j.ledger.Published()
	for _, observations := range published {
		for topic, list := range observations {
			result.Observations[topic] = append(result.Observations[topic], list...)
		}
	}
	return result, err
}

func (j *job) run(number int, build Builder) error {
	restored, err := storedEntries(j.CheckpointDir)
	if err = cmp.Or(err, j.record(entry{Action: beginRun})); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	f := &Factory{job: j, Run: j.Config.Runs[number], restarted: number > 0, restored: restored, script: newScript(j, number, stop)}
	if f.Ending == workload.Kill {
		go f.killWhenDue()
	}
	var monitor topo.Monitor
	err = build(f).Run(ctx, append(f.Options(j.CheckpointDir), topo.Watch(&monitor), j.lateRound(cmp.Or(f.LateRound, time.Second)))...)

	f.mu.Lock()
	defer f.mu.Unlock()
	return cmp.Or(f.violation, f.Ending.Check(err), j.record(entry{Action: endRun, Trace: new(f.trace(monitor.Stats().Components))}))
}

// A Factory makes the tasks of one run.
type Factory struct {
	*job
	workload.Run
	restarted bool
	restored  map[string]int // see [Trace]
	script    *script
	early     atomic.Bool // see [Trace]

	mu        sync.Mutex
	violation error
}
