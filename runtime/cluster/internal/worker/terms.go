package worker

import (
	"fmt"
	"slices"

	"github.com/topoc-dev/topoc/runtime/internal/engine"
)

// protocol changes with anything that workers send each other or keep in the registry.
const protocol = 1

// terms are what all processes of a run have in common.
type terms struct {
	Protocol    int      `json:"protocol"`
	Workers     int      `json:"workers"`
	Checkpoints bool     `json:"checkpoints"`
	Topology    []string `json:"topology"`
}

func termsOf(job *engine.Job, workers int) terms {
	return terms{Protocol: protocol, Workers: workers, Checkpoints: job.Config().Checkpointing(), Topology: job.Description()}
}

func (t terms) lines() []string {
	checkpoints := "checkpoints off"
	if t.Checkpoints {
		checkpoints = "checkpoints on"
	}
	return append([]string{fmt.Sprint("cluster protocol version ", t.Protocol), fmt.Sprint("workers ", t.Workers), checkpoints}, t.Topology...)
}

// differences returns a line for each thing that only one side has.
func (t terms) differences(running terms) []string {
	var found []string
	only := func(side string, has, lacks []string) {
		for _, line := range has {
			if !slices.Contains(lacks, line) {
				found = append(found, side+line)
			}
		}
	}
	only("the running job: ", running.lines(), t.lines())
	only("this process:    ", t.lines(), running.lines())
	return found
}
