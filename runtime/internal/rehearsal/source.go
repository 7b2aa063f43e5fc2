package rehearsal

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/engine"
	"github.com/topoc-dev/topoc/runtime/topo"
)

const (
	stream = "Record"
	// recordsPerRead leaves most checkpoints in the middle of a split.
	recordsPerRead = 3
	// A task that waits in Next gives way to the others after turnTime, and there is
	// a pause of that length when none has emitted. Neither decides a result.
	turnTime = time.Millisecond
)

// The records that each part of the input has at first, and that it gains if it is followed.
var (
	firstRecords = []int{2, 11, 5, 14}
	laterRecords = []int{2, 0, 1, 0, 3}
)

// Source is as in package connecttest.
type Source[T comparable] struct {
	Record           func(n int) T
	Add              func(part int, records []T) error
	New              func(t *topo.Task, out *topo.Emitter[T]) (topo.Spout, error)
	Follows          bool
	DropAcknowledged func() error
	AtLeastOnce      bool
}

// SourceScenarios returns the scenarios for [Source.Play].
func SourceScenarios() []Scenario {
	var everyRecord []step
	for i := range 8 {
		everyRecord = slices.Concat(everyRecord, begin(1), then(readOne, snapshotAll, complete), then(commit)[:i%2], then(readOne, crash))
	}
	return append(commonScenarios(),
		scenario("crash after each record", everyRecord, toTheEnd(1)),
		// What was acknowledged may be gone, so nothing is after the savepoint.
		scenario("going back", begin(2), checkpointed, then(takeSavepoint), uncommitted, then(crash, goBack), toTheEnd(3)),
		scenario("input grows between runs", begin(2), checkpointed, then(crash, grow), toTheEnd(3), then(grow), toTheEnd(2)),
		scenario("input grows during a run", begin(2), then(rest, snapshotAll, complete, commit, grow, await, snapshotAll, complete, commit),
			then(grow, await, crash), toTheEnd(3)),
	)
}

// Play takes the source through a scenario, and returns its first fault.
func (s Source[T]) Play(scenario Scenario, log *slog.Logger) error {
	if s.Record == nil || s.Add == nil || s.New == nil {
		return errors.New("a Source needs Record, Add and New")
	}
	c := &source[T]{Source: s, ledger: newLedger(s.Record)}
	if err := c.fill(firstRecords); err != nil {
		return err
	}
	return scenario.play(c, log)
}

// An anySource is a [*source] of any record type.
type anySource interface {
	read(r *run, records int) error
	grow() error
	await(r *run) error
}

var (
	readOne = step{"one record passes", func(j *job) error { return j.connector.(anySource).read(j.run, 1) }}
	grow    = step{"the input grows, if it is followed", func(j *job) error { return j.connector.(anySource).grow() }}
	await   = step{"the new records pass", func(j *job) error { return j.connector.(anySource).await(j.run) }}
)

type source[T comparable] struct {
	Source[T]
	*ledger[T]
	turn int
}

func (s *source[T]) graph(r *run) *engine.Graph {
	return engine.NewGraph("connecttest", []engine.Component{{
		Name: r.component, Was: r.was, Outputs: []engine.Output{engine.Stream[T]{Name: stream}},
		New: func(t *engine.Task) error {
			spout, err := s.New((*topo.Task)(t), (*topo.Emitter[T])(engine.EmitterOf[T](t, stream)))
			if err == nil {
				t.SetNext(spout.Next)
			}
			return err
		},
	}}, nil)
}

func (s *source[T]) fill(recordsByPart []int) error {
	for part, count := range recordsByPart {
		if count == 0 {
			continue
		}
		for range count {
			if _, err := s.add(); err != nil {
				return err
			}
		}
		if err := s.Add(part, slices.Clone(s.records[len(s.records)-count:])); err != nil {
			return fmt.Errorf("adding to part %d of the input: %w", part, err)
		}
	}
	return nil
}

func (s *source[T]) grow() error {
	if !s.Follows {
		return nil
	}
	return s.fill(laterRecords)
}

func (s *source[T]) work(r *run) error { return s.read(r, recordsPerRead) }

// finish stops at one record too many, since a source that repeats itself may never end.
func (s *source[T]) finish(r *run) error {
	if s.AtLeastOnce {
		return s.await(r)
	}
	return s.read(r, len(s.missing(r))+1)
}

// read stops early if the input has no more.
func (s *source[T]) read(r *run, records int) error {
	goal := len(r.records()) + records
	return s.readUntil(r, func(pace engine.Pace) bool {
		return len(r.records()) >= goal || pace == engine.Ended || pace == engine.CaughtUp && s.Follows
	})
}

// await is for a run that was caught up before the input grew, and so says that it still is.
func (s *source[T]) await(r *run) error {
	return s.readUntil(r, func(pace engine.Pace) bool {
		return pace == engine.Ended || len(r.records()) >= len(s.records) && (!s.AtLeastOnce || len(s.missing(r)) == 0)
	})
}

// readUntil gives the tasks turns. done is given the pace of the slowest.
func (s *source[T]) readUntil(r *run, done func(engine.Pace) bool) error {
	paces := make([]engine.Pace, r.tasks)
	for quietTurns := 0; !done(slices.Min(paces)); s.turn++ {
		if quietTurns++; quietTurns%(r.tasks+1) == 0 {
			time.Sleep(turnTime)
		}
		task := s.turn % r.tasks
		ctx, cancel := context.WithTimeout(context.Background(), turnTime)
		paces[task] = r.Next(ctx, task)
		cancel()
		if err := r.Err(); errors.Is(err, errStuck) {
			return s.stuck(r)
		} else if err != nil {
			return nil // the job reports it
		}
		emitted, err := engine.TakeEmitted[T](r.Task(task))
		if err != nil {
			return err
		}
		numbers, err := s.identify(emitted)
		if err != nil {
			return err
		}
		if r.handled[task] = append(r.handled[task], numbers...); len(numbers) > 0 {
			quietTurns = 0
		}
	}
	return nil
}

func (s *source[T]) missing(r *run) []int { return without(s.all(), r.records()) }

func (s *source[T]) stuck(r *run) error {
	switch missing := s.missing(r); {
	case len(missing) > 0:
		return s.fault(fmt.Sprintf("lost, or not there after %v", patience), missing)
	case s.Follows:
		return fmt.Errorf("the source is not caught up after %v; a Fetch that finds nothing must return connect.ErrCaughtUp", patience)
	default:
		return fmt.Errorf("the source has not ended after %v; if it waits for more input, set Follows", patience)
	}
}

func (s *source[T]) check(j *job) error {
	if s.DropAcknowledged != nil {
		if err := s.DropAcknowledged(); err != nil {
			return fmt.Errorf("dropping what is acknowledged: %w", err)
		}
	}
	if j.run == nil || s.AtLeastOnce {
		return nil
	}
	return s.fault("repeated", repeats(j.run.records()))
}

func (s *source[T]) checkEnd(j *job) error { return s.fault("lost", s.missing(j.run)) }
