package rehearsal

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/topoc-dev/topoc/runtime/internal/engine"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// Sink is as in package connecttest.
type Sink[T comparable] struct {
	Record      func(n int) T
	New         func(t *topo.Task) (write func(context.Context, T) error, err error)
	Published   func() ([]T, error)
	AtLeastOnce bool
	TakesAway   bool
}

// SinkScenarios returns the scenarios for [Sink.Play].
func SinkScenarios() []Scenario {
	// The first job has more batches than the second, which so cannot replace them all by accident.
	first := slices.Concat(begin(2), checkpointed, checkpointed, checkpointed)
	second := then(discardCheckpoints, launch(2), startOrRefuse)
	quietly := then(snapshotAll, complete, commit)
	saved := slices.Concat(begin(2), checkpointed, then(takeSavepoint, noteUnpublished))
	back := then(abandonFuture, goBack)
	return append(commonScenarios(),
		scenario("fresh start after a stop", first, stop, second, uncommitted, then(crash), toTheEnd(2)),
		scenario("fresh start after a crash", first, then(work, snapshotAll, crash), second, checkpointed, stop),
		// As many checkpoints follow as the future had, so that their ids are used again.
		scenario("going back after a stop", saved, checkpointed, stop, back, begin(2), checkpointed, stop),
		scenario("going back after a crash", saved, checkpointed, uncommitted, then(commitFirst, work, crash), back,
			begin(2), then(work, snapshotAll, crash), begin(2), uncommitted, then(crash), toTheEnd(2)),
		scenario("going back twice, with rescales", saved, then(crash), begin(3), checkpointed, then(crash), back,
			begin(1), checkpointed, then(crash), back, begin(2), uncommitted, then(crash), begin(3), checkpointed, stop),
		// Output that stays open must be carried through a checkpoint that adds nothing to it.
		scenario("crashes after checkpoints with nothing new", begin(3), checkpointed, quietly, then(crash), begin(2), quietly, then(crash), toTheEnd(2)),
		uncheckpointedScenario("two runs with no checkpoints", begin(2), then(work, idle, work, idle, work, drain, closeRun),
			second, then(work, drain, closeRun)),
	)
}

// Play takes the sink through a scenario, and returns its first fault.
func (s Sink[T]) Play(scenario Scenario, log *slog.Logger) error {
	if s.Record == nil || s.New == nil || s.Published == nil {
		return errors.New("a Sink needs Record, New and Published")
	}
	return scenario.play(&sink[T]{Sink: s, ledger: newLedger(s.Record), writers: map[*run][]func(context.Context, T) error{}}, log)
}

// An anySink is a [*sink] of any record type.
type anySink interface {
	beginJob()
	noteUnpublished(saved []int)
	abandonFuture()
}

var (
	discardCheckpoints = onJob("the job is given up, and another starts afresh on the same output", func(j *job) {
		j.latest = nil
		j.connector.(anySink).beginJob()
	})
	noteUnpublished = onJob("its records that are not published yet may come twice", func(j *job) {
		j.connector.(anySink).noteUnpublished(j.savepoint.records)
	})
	abandonFuture = onJob("the records that are not published are given up", func(j *job) {
		j.connector.(anySink).abandonFuture()
	})
	// A sink may refuse an output that holds data.
	startOrRefuse = onJob(start.name, func(j *job) {
		if j.run.start(j.run.tasks); j.run.Err() != nil && !errors.Is(j.run.Err(), errStuck) {
			j.run.kill()
			j.isOver = true
		}
	})
)

type sink[T comparable] struct {
	Sink[T]
	*ledger[T]
	writers map[*run][]func(context.Context, T) error // by task

	first     int   // of this job's records
	earlier   []int // what an earlier job has published
	abandoned []int // what this job had published when it went back
	mayRepeat []int
	published []int // at the last check
}

func (s *sink[T]) graph(r *run) *engine.Graph {
	records := engine.Stream[int]{Name: stream}
	return engine.NewGraph("connecttest", []engine.Component{
		{Name: "input", Outputs: []engine.Output{records}}, // never runs, but makes the other a bolt
		{
			Name: r.component, Was: r.was, Inputs: []engine.Input{engine.Subscription[int]{Stream: records, From: []string{"input"}}},
			New: func(t *engine.Task) error {
				write, err := s.New((*topo.Task)(t))
				s.writers[r] = append(s.writers[r], write)
				return err
			},
		},
	}, nil)
}

func (s *sink[T]) beginJob() { s.first, s.earlier = len(s.records), s.published }

// noteUnpublished is for a Roller, which may not know whether a later checkpoint has published them.
func (s *sink[T]) noteUnpublished(saved []int) { s.mayRepeat = without(saved, s.published) }

func (s *sink[T]) abandonFuture() { s.first, s.abandoned = len(s.records), s.published }

// unwritten returns the records that a run has yet to repeat.
func (s *sink[T]) unwritten(r *run) []int { return without(s.all()[s.first:], r.records()) }

// work writes to every task, and more to some than to others.
func (s *sink[T]) work(r *run) error {
	count := r.tasks + 1
	for len(s.unwritten(r)) < count {
		if _, err := s.add(); err != nil {
			return err
		}
	}
	s.write(r, s.unwritten(r)[:count])
	return nil
}

func (s *sink[T]) finish(r *run) error {
	s.write(r, s.unwritten(r))
	return nil
}

// write deals records out differently in each run, as a shuffle does.
func (s *sink[T]) write(r *run, numbers []int) {
	for i, n := range numbers {
		task := (i + r.number) % r.tasks
		r.Handle(task, func(ctx context.Context) error { return s.writers[r][task](ctx, s.records[n]) })
		r.handled[task] = append(r.handled[task], n)
	}
}

func (s *sink[T]) check(j *job) error {
	records, err := s.Published()
	if err != nil {
		return fmt.Errorf("reading what is published: %w", err)
	}
	before := s.published
	if s.published, err = s.identify(records); err != nil {
		return err
	}
	if s.TakesAway {
		s.published = slices.Concat(before, s.published)
	}
	// A fresh start may replace an earlier job's output, but only all of it, and before it publishes.
	if len(without(s.earlier, s.published)) == len(s.earlier) && len(without(before, s.earlier)) == 0 && !j.isOver {
		before, s.earlier = nil, nil
	}
	takenBack := s.fault("published, and then taken back", without(before, s.published))
	if s.AtLeastOnce {
		return takenBack
	}
	var early []int
	if !j.withoutCheckpoints {
		if early = without(s.published, slices.Concat(s.earlier, s.abandoned)); j.latest != nil {
			early = without(early, j.latest.records)
		}
	}
	return errors.Join(takenBack, s.fault("repeated", without(repeats(s.published), s.mayRepeat)),
		s.fault("published, though no complete checkpoint holds them", early))
}

// checkEnd leaves out what only a predecessor has written, after the job had ended.
func (s *sink[T]) checkEnd(j *job) error {
	return s.fault("lost", without(j.run.records(), s.published))
}
