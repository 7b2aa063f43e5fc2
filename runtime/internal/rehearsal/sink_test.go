package rehearsal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/topoc-dev/topoc/runtime/connect"
	"github.com/topoc-dev/topoc/runtime/topo"
)

const (
	commitsTwice        fault = "a commit that is not idempotent"
	preparesInMemory    fault = "a prepare that is not durable"
	stagesAtClose       fault = "a prepare that is durable only after Close"
	publishesAtWrite    fault = "publishing at Write"
	publishesAtPrepare  fault = "publishing at Prepare"
	commitsOwnTask      fault = "a batch that only its own task can commit"
	commitsAllStaged    fault = "a commit of all that is staged"
	ignoresLineage      fault = "idempotence without the lineage"
	commitsSavepoint    fault = "publishing what a savepoint's future has staged"
	replacesOnGoingBack fault = "truncation at a start from a savepoint"
	keysByComponent     fault = "idempotence by the component's name"
	ignoresTask         fault = "idempotence without the task"
	cleansUnfenced      fault = "cleanup at the start without a fence"
	cleansAtClose       fault = "cleanup at Close without a fence"
	truncatesUnfenced   fault = "truncation without a fence"
	truncatesInOpen     fault = "truncation in the constructor"
	stagesUnfenced      fault = "staging under a name that a predecessor has too"
	dropsAtClose        fault = "a Close that drops what is prepared"
	needsCheckpoints    fault = "no commit without checkpoints"
	garbles             fault = "a record that is changed"
	waitsForPredecessor fault = "waiting for a lock that a frozen task holds"
	changesName         fault = "a name that differs in each run"
)

// An output is a database in memory, with staged batches and a fence.
type output struct {
	fault                          fault
	atLeastOnce, replaces, refuses bool

	mu        sync.Mutex
	epoch     uint64
	staged    map[connect.BatchID][]string
	committed map[connect.BatchID]bool
	published []string
	open      map[uint64]int // sinks, by epoch
}

func (o *output) sink() Sink[string] {
	o.staged, o.committed, o.open = map[connect.BatchID][]string{}, map[connect.BatchID]bool{}, map[uint64]int{}
	return Sink[string]{Record: record, New: o.newWriter, AtLeastOnce: o.atLeastOnce, Published: func() ([]string, error) {
		o.mu.Lock()
		defer o.mu.Unlock()
		return slices.Clone(o.published), nil
	}}
}

func (o *output) newWriter(t *topo.Task) (func(context.Context, string) error, error) {
	config := connect.SinkConfig[string, struct{}]{Name: "memory", AtLeastOnce: o.atLeastOnce}
	if o.fault == changesName {
		config.Name = fmt.Sprint("memory ", len(o.committed))
	}
	config.Open = func(_ context.Context, start connect.Start[struct{}]) (connect.Sink[string, struct{}], error) {
		o.mu.Lock()
		defer o.mu.Unlock()
		switch {
		case o.refuses && start.Checkpoint == 0 && len(o.published) > 0:
			return nil, errors.New("the output holds data")
		case o.fault == waitsForPredecessor && o.open[o.epoch] > 0 && o.epoch != start.Epoch:
			return nil, connect.Transient(errors.New("locked"))
		case o.fault == truncatesInOpen && start.Checkpoint == 0:
			o.published = nil
		}
		o.open[start.Epoch]++
		return &memorySink{output: o, component: t.Component(), task: t.Index(), start: start, own: map[connect.BatchID][]string{}}, nil
	}
	w, err := connect.NewWriter(t, config)
	return w.Write, err
}

type memorySink struct {
	*output
	component string
	task      int
	start     connect.Start[struct{}]
	rows      []string
	own       map[connect.BatchID][]string // prepared, and not committed
}

var errFenced = errors.New("a successor has taken over")

func (s *memorySink) isFenced() bool { return s.start.Epoch < s.epoch }

// nameOf returns what a batch is staged under.
func (s *memorySink) nameOf(id connect.BatchID) connect.BatchID {
	if s.fault == stagesUnfenced {
		id.Epoch = 0
	}
	return id
}

func (s *memorySink) Begin(context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	isFirst := s.start.Epoch > s.epoch
	if s.start.Checkpoint == 0 && (isFirst && s.replaces || s.task == 0 && s.fault == truncatesUnfenced) {
		s.published = nil
	}
	if isFirst && s.start.FromSavepoint && s.fault == replacesOnGoingBack {
		s.published = nil
	}
	if isFirst || s.task == 0 && s.fault == cleansUnfenced {
		for id, rows := range s.staged {
			if s.start.FromSavepoint && s.fault == commitsSavepoint && !s.committed[id] {
				s.published = append(s.published, rows...)
			}
			if !slices.ContainsFunc(s.start.Restored, func(b connect.Batch[struct{}]) bool { return s.nameOf(b.BatchID) == id }) {
				delete(s.staged, id)
			}
		}
	}
	if s.isFenced() {
		return errFenced
	}
	s.epoch = s.start.Epoch
	return nil
}

func (s *memorySink) Write(_ context.Context, row string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch s.fault {
	case publishesAtWrite:
		s.published = append(s.published, row)
	case garbles:
		s.rows = append(s.rows, strings.ToUpper(row))
	default:
		s.rows = append(s.rows, row)
	}
	return nil
}

func (s *memorySink) Prepare(_ context.Context, id connect.BatchID) (none struct{}, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.isFenced() && s.fault != stagesUnfenced {
		return none, errFenced
	}
	id = s.nameOf(id)
	switch s.own[id] = s.rows; s.fault {
	case preparesInMemory, stagesAtClose:
	case publishesAtPrepare:
		s.published, s.own[id] = append(s.published, s.rows...), nil
	default:
		s.staged[id] = s.rows
	}
	s.rows = nil
	return none, nil
}

func (s *memorySink) Commit(_ context.Context, batch connect.Batch[struct{}]) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	id, key := s.nameOf(batch.BatchID), batch.BatchID
	switch s.fault {
	case ignoresLineage:
		key.Lineage, key.Epoch = "", 0
	case keysByComponent:
		key.Lineage += s.component
	case ignoresTask:
		key.Task = 0
	case commitsOwnTask:
		id.Task, key.Task = s.task, s.task
	case needsCheckpoints:
		if !s.start.Checkpointing {
			return nil
		}
	case preparesInMemory, stagesAtClose:
		if rows, ok := s.own[id]; ok {
			s.staged[id] = rows
		}
	case commitsAllStaged:
		for other, rows := range s.staged {
			if other.Task == id.Task && other != id && !s.committed[other] {
				s.published, s.committed[other] = append(s.published, rows...), true
			}
		}
	}
	if !s.committed[key] || s.fault == commitsTwice {
		s.published, s.committed[key] = append(s.published, s.staged[id]...), true
	}
	delete(s.own, id)
	return nil
}

func (s *memorySink) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open[s.start.Epoch]--
	for id, rows := range s.own {
		switch s.fault {
		case stagesAtClose:
			s.staged[id] = rows
		case dropsAtClose:
			delete(s.staged, id)
		}
	}
	if s.fault == cleansAtClose && s.isFenced() {
		clear(s.staged)
	}
	return nil
}

func TestSoundSinksPass(t *testing.T) {
	for name, newOutput := range map[string]func() *output{
		"exactly once":      func() *output { return &output{} },
		"replaces":          func() *output { return &output{replaces: true} },
		"refuses":           func() *output { return &output{refuses: true} },
		"at least once":     func() *output { return &output{atLeastOnce: true} },
		"publishes at once": func() *output { return &output{atLeastOnce: true, fault: publishesAtWrite} },
	} {
		t.Run(name, func(t *testing.T) {
			wantSound(t, SinkScenarios(), func() playFunc { return newOutput().sink().Play })
		})
	}
}

func TestFaultySinksFail(t *testing.T) {
	for _, f := range []finding{
		{commitsTwice, "crash after one task's commit", "repeated: r1\n"},
		{commitsTwice, "crashes during the restart", "repeated: r4\n"},
		{preparesInMemory, "crash after a checkpoint", "lost: r0, r1, r2, r3, r5\n"},
		{stagesAtClose, "freeze for good", "lost: r3, r4, r5\n"},
		{publishesAtWrite, "no kill", "published, though no complete checkpoint holds them: r0, r1, r2\n"},
		{publishesAtPrepare, "no kill", "published, though no complete checkpoint holds them: r1\n"},
		{commitsOwnTask, "rescale from 3 to 1 and back", "lost: r4, r5, r7\n"},
		{commitsAllStaged, "no kill", "published, though no complete checkpoint holds them"},
		{ignoresLineage, "fresh start after a stop", "lost: r9, r10, r11\n"},
		{ignoresLineage, "two runs with no checkpoints", "lost: r9, r10, r11\n"},
		{ignoresLineage, "going back after a stop", "lost: r6, r7, r8\n"},
		{commitsSavepoint, "going back after a crash", "no complete checkpoint holds them: r6, r8\n"},
		{replacesOnGoingBack, "going back after a stop", "published, and then taken back: r0, "},
		{keysByComponent, "renames", "repeated: r4\n"},
		{ignoresTask, "no kill", "lost: r0, r2, "},
		{cleansUnfenced, "freeze after the constructors", "lost: r3, r4, r5\n"},
		{cleansAtClose, "freeze after all commits", "lost: "},
		{truncatesUnfenced, "freeze after the constructors", "published, and then taken back: r0, r1, r2\n"},
		{truncatesInOpen, "freeze before the constructors", "published, and then taken back: r0, r1, r2\n"},
		{stagesUnfenced, "freeze after all commits", "no complete checkpoint holds them: r12, r13, r14\n"},
		{dropsAtClose, "crash after a checkpoint", "lost: r0, r1, r2, r3, r5\n"},
		{needsCheckpoints, "no checkpoints", "lost: r0, r1, r2, r3, r4, r5\n"},
		{garbles, "no kill", "a record has arrived that was never sent: R1\n"},
		{waitsForPredecessor, "freeze for good", "the step has not ended after 30s"},
		{changesName, "stop and go on", "it has state memory 0 of connector"},
	} {
		t.Run(string(f.fault), func(t *testing.T) { wantFinding(t, SinkScenarios(), f, (&output{fault: f.fault}).sink().Play) })
	}
}

func TestAtLeastOnceAllowsNoLoss(t *testing.T) {
	o := &output{atLeastOnce: true, fault: needsCheckpoints}
	wantFinding(t, SinkScenarios(), finding{scenario: "no kill", says: "lost: r0, r1, r2, "}, o.sink().Play)
}

func TestAtLeastOnceMustBeDeclared(t *testing.T) {
	sink := (&output{atLeastOnce: true}).sink()
	sink.AtLeastOnce = false
	wantFinding(t, SinkScenarios(), finding{scenario: "no kill", says: "no complete checkpoint holds them"}, sink.Play)
}

func TestRecordsMustDiffer(t *testing.T) {
	sink := new(output).sink()
	sink.Record = func(n int) string { return record(n % 2) }
	wantFinding(t, SinkScenarios(), finding{scenario: "no kill", says: "Record gives r0 for both 0 and 2"}, sink.Play)
}

func TestAFaultListsItsSteps(t *testing.T) {
	wantFinding(t, SinkScenarios(), finding{scenario: "no kill", says: `
after these steps:
  1. a run begins, with parallelism 2
  2. the constructors run
  3. all tasks have started
  4. some records pass`}, (&output{fault: publishesAtWrite}).sink().Play)
}
