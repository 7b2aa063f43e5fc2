package workload

import (
	"errors"
	"fmt"
	"time"

	"github.com/topoc-dev/topoc/runtime/topo"
)

// A Config is one way to take a topology through its input.
type Config struct {
	// Tuples is about how many all bolts together are to handle or, in a timed
	// topology, all spouts to read. It is the only field that may change the result.
	Tuples int
	// Procs is GOMAXPROCS, or 0 for the default.
	Procs int `json:",omitzero"`
	// Runs follow one another, each from the last checkpoint of the one before.
	Runs []Run
}

// A Run is one call of [topo.Topology.Run].
type Run struct {
	Parallelism  map[string]int `json:",omitempty"`
	SerializeAll bool           `json:",omitzero"`
	Workers      int            `json:",omitzero"`
	// CheckpointInterval is 0 for no checkpoints.
	CheckpointInterval time.Duration `json:",omitzero"`
	// LateRound, for a timed topology, is how soon a stall counts as a bolt that has turned slow. 0 is the usual second.
	LateRound time.Duration `json:",omitzero"`
	// Async has the bolts that work in the background, and the limit of each.
	Async map[string]int `json:",omitempty"`
	// SpoutsBlock makes a spout wait in Next, where it would return ErrIdle.
	SpoutsBlock bool `json:",omitzero"`
	// Sprinter lets one spout task read to its end, however early the run ends.
	Sprinter bool `json:",omitzero"`
	// Stalls seeds the pauses of a timed topology's readers and handlers, or is 0 for none.
	Stalls uint64 `json:",omitzero"`
	// MaxOpen is that of a timed topology's connectors.
	MaxOpen int `json:",omitzero"`

	Ending Ending
	// Victim is the bolt whose hook fails, if the ending needs one.
	Victim string `json:",omitempty"`
}

// An Ending says what ends a run. All but [Finish] wait for a checkpoint that
// was taken in the middle of the input.
type Ending string

// The endings.
const (
	Finish           Ending = "finish"
	Stop             Ending = "stop"
	FailInNext       Ending = "fail in Next"
	FailInCheckpoint Ending = "fail in OnCheckpoint"
	FailInCommit     Ending = "fail in OnCommit"
	FailInDrain      Ending = "fail in OnDrain"
	// Kill is for timed topologies. The process prints [KillNotice] and gets SIGKILL.
	Kill Ending = "kill -9"
)

// KillNotice tells a planned kill from any other end of a process.
const KillNotice = "planned kill"

// Kills counts the runs that end their process.
func (c Config) Kills() (n int) {
	for _, run := range c.Runs {
		if run.Ending == Kill {
			n++
		}
	}
	return n
}

// ReadsAll reports whether the spouts get to the end of their input.
func (e Ending) ReadsAll() bool { return e == Finish || e == FailInDrain }

func (e Ending) isOrderly() bool { return e == Finish || e == Stop }

// ErrCrash aborts a run as planned.
var ErrCrash = errors.New("planned crash")

// Check returns nil if err is what a run with this ending is to return.
func (e Ending) Check(err error) error {
	switch {
	case e.isOrderly():
		return err
	case errors.Is(err, ErrCrash):
		return nil
	case err == nil:
		return fmt.Errorf("it was to %s, and returned nil", e)
	}
	return err
}

// Options returns those to run the topology with.
func (r Run) Options(checkpointDir string) []topo.Option {
	options := []topo.Option{topo.DrainTimeout(patience)}
	for component, tasks := range r.Parallelism {
		options = append(options, topo.Parallelism(component, tasks))
	}
	if r.SerializeAll {
		options = append(options, topo.SerializeAll())
	}
	if r.Workers > 0 {
		options = append(options, topo.SimulateWorkers(r.Workers))
	}
	if r.CheckpointInterval > 0 {
		options = append(options, topo.Checkpoints(checkpointDir, r.CheckpointInterval))
	}
	return options
}
