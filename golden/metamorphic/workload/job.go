package workload

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// fewestRecords leaves every spout task some records for every run.
const fewestRecords = 128

// A job is all the runs of a request.
type job struct {
	Request
	model   *dsl.Topology
	records uint64 // of each spout
	ledger  Ledger[books]
}

func newJob(request Request, model *dsl.Topology) *job {
	perRecord := 0.0
	for _, c := range model.Components {
		if !c.Spout {
			perRecord += load(c)
		}
	}
	records := max(uint64(float64(request.Config.Tuples)/perRecord), fewestRecords)
	return &job{Request: request, model: model, records: records}
}

// load estimates the tuples that c handles for each record of the spouts.
func load(c *dsl.Component) (tuples float64) {
	if c.Spout {
		return 1
	}
	for _, in := range c.Inputs {
		for _, sender := range in.From {
			if in.Failed {
				tuples += load(sender) / failOneIn
			} else {
				tuples += load(sender)
			}
		}
	}
	return tuples
}

func (j *job) execute(build Builder) (Result, error) {
	var traces []Trace
	for i := range j.Config.Runs {
		trace, err := j.run(i, build)
		if err != nil {
			return Result{}, fmt.Errorf("run %d: %w", i, err)
		}
		traces = append(traces, trace)
	}
	tallies, err := audit(&j.ledger)
	return Result{Tallies: tallies, Runs: traces}, err
}

func (j *job) run(number int, build Builder) (Trace, error) {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	f := &Factory{
		job: j, Run: j.Config.Runs[number], tasks: map[topo.TaskID]*task{}, owners: map[routingKey][]topo.TaskID{},
		trace: Trace{Records: j.records, RestoredKeys: map[string]int{}},
	}
	f.script.start(j, number, stop)
	j.ledger.Open(number > 0)
	err := build(f).Run(ctx, f.Options(j.CheckpointDir)...)

	f.mu.Lock()
	defer f.mu.Unlock()
	if err := cmp.Or(f.violation, f.Ending.Check(err)); err != nil || !f.Ending.isOrderly() {
		return f.trace, err
	}
	return f.trace, f.checkLinks()
}

// A Factory makes the tasks of one run.
type Factory struct {
	*job
	Run
	script script
	tasks  map[topo.TaskID]*task // read-only once tuples flow

	mu        sync.Mutex
	trace     Trace
	owners    map[routingKey][]topo.TaskID
	violation error
}

func (f *Factory) component(name string) *dsl.Component {
	return f.model.Components[slices.IndexFunc(f.model.Components, func(c *dsl.Component) bool { return c.Name == name })]
}

func (f *Factory) record(change func(*Trace)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change(&f.trace)
}
