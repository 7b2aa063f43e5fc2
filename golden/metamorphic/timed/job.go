package timed

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/topoc-dev/topoc/golden/metamorphic/timed/plan"
	"github.com/topoc-dev/topoc/golden/metamorphic/workload"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// A Builder gives a generated New function components that call f.
type Builder func(f *Factory) *topo.Topology

// Main serves a request with the builders, which are filed by seed.
func Main(builders map[int]Builder) {
	workload.Serve(func(request workload.Request) (Result, error) {
		j := &job{Request: request, plan: plan.Draw(request.Seed, request.Config.Tuples)}
		return j.execute(builders[request.Seed])
	})
}

// A job is all the runs of a request.
type job struct {
	workload.Request
	plan     *plan.Topology
	ledger   workload.Ledger[plan.Observations]
	memories memories
}

func (j *job) execute(build Builder) (Result, error) {
	result := Result{Observations: plan.Observations{}}
	for i := range j.Config.Runs {
		trace, err := j.run(i, build)
		if err != nil {
			return Result{}, fmt.Errorf("run %d: %w", i, err)
		}
		result.Runs = append(result.Runs, trace)
	}
	published, err := j.ledger.Published()
	for _, observations := range published {
		for topic, list := range observations {
			result.Observations[topic] = append(result.Observations[topic], list...)
		}
	}
	return result, err
}

func (j *job) run(number int, build Builder) (Trace, error) {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	f := &Factory{job: j, Run: j.Config.Runs[number], restarted: number > 0, script: newScript(j, number, stop)}
	j.ledger.Open(f.restarted)
	var monitor topo.Monitor
	err := build(f).Run(ctx, append(f.Options(j.CheckpointDir), topo.Watch(&monitor))...)

	f.mu.Lock()
	defer f.mu.Unlock()
	return f.trace(monitor.Stats()), cmp.Or(f.violation, f.Ending.Check(err))
}

// A Factory makes the tasks of one run.
type Factory struct {
	*job
	workload.Run
	restarted bool
	script    *script
	early     atomic.Bool // see [Trace]

	mu        sync.Mutex
	violation error
}
