package coordinator

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/internal/checkpoint"
)

var inputEnded = Report{Kind: ReportInputEnded}

func TestWithoutCheckpointsOneRoundEndsTheRun(t *testing.T) {
	j := startedJob(t, false)
	j.one(inputEnded)
	if j.expect(""); !j.Deadline().IsZero() {
		t.Error("an idle run has a deadline")
	}
	j.one(inputEnded)
	j.expect("barrier drain close")
	if j.pass("exit finished"); !j.Done() {
		t.Error("it is not done")
	}
}

func TestTheEndOfTheInputDrainsBeforeTheLastCheckpoint(t *testing.T) {
	j := startedJob(t, true)
	j.wait(time.Second, "barrier snapshot 1")
	j.all(inputEnded)
	j.expect("")
	j.pass("committed 1, barrier ticks")
	j.pass("barrier ticks drain")
	if j.latest().Finished {
		t.Error("a checkpoint before the drain is marked finished")
	}
	j.pass("barrier ticks snapshot 2")
	j.pass("committed 2, barrier ticks commit 2")
	j.pass("barrier close")
	j.pass("exit finished")
	if m := j.latest(); m.ID != 2 || !m.Finished || !m.CommitHooks || len(m.Parts) != workers || j.figures.Completed != 2 {
		t.Errorf("%+v, %+v", m, j.figures)
	}
}

func TestAStopSpreadsOnceAndSkipsTheDrain(t *testing.T) {
	j := startedJob(t, true)
	j.all(Report{Kind: ReportStopAsked})
	j.expect("stop")
	j.one(Report{Kind: ReportInputEnded, Stopped: true})
	j.one(inputEnded)
	j.expect("barrier ticks snapshot 1")
	j.pass("committed 1, barrier ticks commit 1")
	j.pass("barrier close")
	if j.pass("exit"); j.latest().Finished {
		t.Error("a stopped run is marked finished")
	}
}

func TestOneWorkerCanDeclineACheckpoint(t *testing.T) {
	j := startedJob(t, true)
	j.wait(time.Second, "barrier snapshot 1")
	j.pass("committed 1")
	j.one(Report{Kind: ReportStopAsked})
	j.all(Report{Kind: ReportInputEnded, Stopped: true})
	j.expect("stop, barrier ticks snapshot 2")
	j.all(Report{Kind: ReportPassed, Round: j.barrier.Round})
	j.one(Report{Kind: ReportDeclined, Round: j.barrier.Round})
	j.save(1)
	if j.expect("barrier ticks commit 1"); j.latest().ID != 1 {
		t.Errorf("checkpoint %d is the latest", j.latest().ID)
	}
}

func TestTheIntervalRunsFromTheEndAndWritingHasNoTimeout(t *testing.T) {
	j := startedJob(t, true)
	j.wait(time.Second, "barrier snapshot 1")
	if j.all(Report{Kind: ReportPassed, Round: j.barrier.Round}); !j.Deadline().IsZero() {
		t.Error("writing has a deadline")
	}
	j.now = j.now.Add(time.Hour)
	j.save(0)
	j.save(1)
	j.expect("committed 1")
	j.wait(time.Second, "barrier snapshot 2")
	j.wait(lateRound, "hurry 2")
	j.wait(shortestTimeout-lateRound, "abandon 2")
}

func TestAnAbandonedCheckpointNamesWhoHeldItUp(t *testing.T) {
	j := startedJob(t, true)
	j.wait(time.Second, "barrier snapshot 1")
	first := j.barrier.Round
	j.wait(lateRound, "hurry 1")
	j.wait(shortestTimeout-lateRound, "abandon 1")
	j.one(Report{Kind: ReportStragglers, Round: first, Stragglers: []Straggler{{Description: "waiter"}}})
	j.one(Report{Kind: ReportStragglers, Round: first, Stragglers: []Straggler{{Description: "culprit", Busy: true}}})
	if got := j.log.String(); !strings.HasSuffix(got, "checkpoint=1 timeout=10s held_up_by=culprit\n") {
		t.Errorf("logged %s", got)
	}

	j.wait(time.Second, "barrier snapshot 2")
	j.all(Report{Kind: ReportPassed, Round: first}) // too late to count
	j.wait(lateRound, "hurry 2")
	j.wait(2*shortestTimeout-lateRound, "abandon 2")
	j.one(Report{Kind: ReportStragglers, Round: j.barrier.Round, Stragglers: make([]Straggler, namedStragglers+3)})
	j.wait(time.Second, "barrier snapshot 3")
	j.wait(lateRound, "hurry 3")
	j.wait(4*shortestTimeout-lateRound, "abandon 3")
	if got := j.log.String(); !strings.Contains(got, "checkpoint=2 timeout=20s") || !strings.Contains(got, "and more") || j.figures.Abandoned != 3 {
		t.Errorf("with a worker that does not answer, logged %s", got)
	}
}

func TestCheckpointsGoOnUntilTheQueuesAreWorkedOff(t *testing.T) {
	j := startedJob(t, true)
	j.all(inputEnded)
	j.expect("barrier ticks")
	for i, wait := range []time.Duration{1, 2, 4, 1, 1} {
		j.hasBacklog = i >= 2
		j.wait(wait*time.Second, fmt.Sprint("abandon, barrier snapshot ", i+1))
		j.pass(fmt.Sprint("committed ", i+1, ", barrier ticks"))
	}
	if j.pass("barrier ticks drain"); j.figures.Abandoned > 0 || j.log.Len() > 0 {
		t.Errorf("%+v; logged %s", j.figures, &j.log)
	}
}

func TestAStopThatIsLateIsHurriedUnlessTheDrainHasBegun(t *testing.T) {
	for _, drains := range []bool{false, true} {
		j := startedJob(t, true)
		j.config.Interval = time.Hour
		j.all(inputEnded)
		j.one(Report{Kind: ReportStopAsked})
		j.expect("barrier ticks, stop")
		if drains {
			j.pass("barrier ticks drain")
			j.wait(lateStop, "")
			j.pass("barrier ticks snapshot 1")
		} else {
			j.wait(lateStop, "hurry, abandon, barrier ticks snapshot 1")
		}
		if j.pass("committed 1, barrier ticks commit 1"); j.latest().Finished != drains {
			t.Errorf("drained: %v, finished: %v", drains, j.latest().Finished)
		}
	}
}

func TestConnectorStateMayBeClaimedOnAnyWorker(t *testing.T) {
	a, b := StateName{"write", "a"}, StateName{"write", "b"}
	ready := func(claimed ...StateName) Report { return Report{Kind: ReportReady, Restored: 7, Claimed: claimed} }
	restored := Restored{ID: 7, NextID: 9, Connectors: []StateName{a, b}, Migration: new(checkpoint.Migration)}

	j := newJob(t, true, restored)
	j.one(ready(a))
	j.expect("")
	j.one(ready(b))
	j.expect("start")
	j.wait(time.Second, "barrier snapshot 9")

	for want, second := range map[string]Report{
		"it has state b of write, which the topology no longer has": ready(a),
		"different checkpoints, 7 and 6":                            {Kind: ReportReady, Restored: 6},
	} {
		j := newJob(t, true, restored)
		j.one(ready(a))
		if err := j.OnReport(t.Context(), second); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("error %v does not say %q", err, want)
		}
		j.expect("")
	}
}

func TestAFinishedRunOnlyRepeatsItsCommit(t *testing.T) {
	j := newJob(t, true, Restored{ID: 7, NextID: 8, Finished: true})
	j.all(Report{Kind: ReportReady, Restored: 7})
	j.expect("start, barrier ticks commit 7")
	j.all(Report{Kind: ReportInputEnded, Stopped: true})
	j.pass("barrier close")
	j.pass("exit finished")
}

func TestPendingAcksAddUpTheLatestRound(t *testing.T) {
	acks := PendingAcks{Want: 2}
	of := func(state string) Ack { return Ack{Sections: []checkpoint.Section{{State: state}}} }
	for _, early := range []struct {
		round uint64
		ack   Ack
	}{{1, Ack{Declined: true}}, {2, of("a")}, {1, of("late")}} {
		if _, complete := acks.Add(early.round, early.ack); complete {
			t.Fatalf("complete after %+v", early)
		}
	}
	all, complete := acks.Add(2, Ack{CommitHooks: true})
	if !complete || len(all.Sections) != 1 || all.Sections[0].State != "a" || !all.CommitHooks || all.Declined {
		t.Errorf("got %+v, %v", all, complete)
	}
}
