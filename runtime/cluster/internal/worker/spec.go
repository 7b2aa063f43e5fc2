package worker

import (
	"fmt"
	"slices"

	"github.com/topoc-dev/topoc/runtime/internal/engine"
)

// protocol changes with anything that workers send each other or keep in the registry.
const protocol = 3

// A jobSpec is what all processes of a run must agree on.
type jobSpec struct {
	Protocol    int      `json:"protocol"`
	Workers     int      `json:"workers"`
	Checkpoints bool     `json:"checkpoints"`
	Topology    []string `json:"topology"`
	// UntilCaughtUp must be agreed on, since the job stops when every worker says so.
	UntilCaughtUp bool `json:"untilCaughtUp,omitempty"`
}

func specOf(job *engine.Job, workers int) jobSpec {
	config := job.Config()
	return jobSpec{Protocol: protocol, Workers: workers, Checkpoints: config.Checkpointing(), Topology: job.Description(), UntilCaughtUp: config.UntilCaughtUp}
}

func (s jobSpec) lines() []string {
	checkpoints := "checkpoints off"
	if s.Checkpoints {
		checkpoints = "checkpoints on"
	}
	lines := []string{fmt.Sprint("cluster protocol version ", s.Protocol), fmt.Sprint("workers ", s.Workers), checkpoints}
	if s.UntilCaughtUp {
		lines = append(lines, "-until-caught-up")
	}
	return append(lines, s.Topology...)
}

// differences returns a line for each thing that only one side has.
func (s jobSpec) differences(running jobSpec) []string {
	var found []string
	only := func(side string, has, lacks []string) {
		for _, line := range has {
			if !slices.Contains(lacks, line) {
				found = append(found, side+line)
			}
		}
	}
	only("the running job: ", running.lines(), s.lines())
	only("this process:    ", s.lines(), running.lines())
	return found
}
