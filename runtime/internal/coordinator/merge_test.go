package coordinator

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/internal/checkpoint"
)

// mergingJob returns a job whose first checkpoint has a file of 100 entries, of which some are outdated.
func mergingJob(t *testing.T, outdated int) (j *job, merges *int) {
	j, merges = newJob(t, true, Restored{NextID: 1}), new(int)
	config, id := j.config, checkpoint.StateID{Component: "c", State: "s"}
	state := checkpoint.State{Name: id.State, Type: "bool", Key: []checkpoint.Field{{Name: "id", Type: "int64"}}}
	config.Schema.Components = []checkpoint.Component{{Name: id.Component, Tasks: 1, States: []checkpoint.State{state}}}
	config.StartMerge = func(*checkpoint.Merge) { *merges++ }
	j.Coordinator = New(config)
	j.all(Report{Kind: ReportReady})
	j.wait(time.Second, "start, barrier snapshot 1")
	file := checkpoint.File{Part: checkpoint.Part{Name: "file", Size: 1000}, Range: checkpoint.AllHashes, Added: 100 - outdated, Changed: outdated}
	j.one(Report{Kind: ReportSaved, Round: j.barrier.Round, Updates: []checkpoint.Update{{StateID: id, Files: []checkpoint.File{file}}}})
	j.save(1)
	j.all(Report{Kind: ReportPassed, Round: j.barrier.Round})
	j.expect("committed 1")
	return j, merges
}

func TestCheckpointsGoOnBesideOneMerge(t *testing.T) {
	for outdated, want := range map[int]int{20: 0, 30: 1} {
		j, merges := mergingJob(t, outdated)
		j.wait(time.Second, "barrier snapshot 2")
		if j.pass("committed 2"); *merges != want {
			t.Errorf("with %d%% outdated, %d merges have begun, want %d", outdated, *merges, want)
		}
	}
}

func TestCheckpointsWaitForAnOverdueMerge(t *testing.T) {
	j, _ := mergingJob(t, 50)
	if !j.Deadline().IsZero() {
		t.Fatal("the next checkpoint does not wait")
	}
	j.OnMerged(nil)
	j.wait(time.Second, "barrier snapshot 2")
}

func TestAStopWaitsForNoMerge(t *testing.T) {
	j, _ := mergingJob(t, 50)
	j.one(Report{Kind: ReportStopAsked})
	j.all(Report{Kind: ReportInputEnded, Stopped: true})
	j.expect("stop, barrier ticks snapshot 2")
}

func TestAFailedMergeHasTheTasksSaveAll(t *testing.T) {
	j, _ := mergingJob(t, 30)
	j.OnMerged(errors.New("a file is damaged"))
	if j.expect("rewrite"); !strings.Contains(j.log.String(), "a file is damaged") {
		t.Errorf("the log has %q", j.log.String())
	}
}
