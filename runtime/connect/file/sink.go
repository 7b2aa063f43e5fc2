package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/engine"
	"github.com/topoc-dev/topoc/runtime/topo"
)

const (
	// sinkBufferSize is how many bytes of rows a sink gathers for one write.
	sinkBufferSize = 64 << 10
	// sinkFlushDelay bounds the wait of a row whose task never goes idle.
	sinkFlushDelay = 10 * time.Millisecond
)

// A Sink writes one task's tuples to a file, a row for each. The task closes it.
//
// With checkpoints, a row reaches the file when its checkpoint is complete, and
// is there exactly once however often the process is killed. Without, it is
// written as soon as the task is idle.
//
// The path "-" is standard output. That, like a pipe or a device, gets its rows
// at once, so some may come again after a crash.
//
// If the component has several tasks, each has its own file: for out.csv, they
// are out-0.csv, out-1.csv and so on. A first start refuses a file that holds
// data, unless it is given [Overwrite] or [Append].
type Sink[T any] struct {
	task   *engine.Task
	path   string
	format rowFormat[T]

	mu       sync.Mutex // against the timer, and a spout's checkpoint hooks
	row      T          // here so that it is not allocated for each write
	buffer   []byte     // whole rows
	out      rowWriter
	staged   bool
	unsaved  bool // a staged row is in no checkpoint yet
	timer    *time.Timer
	timerSet bool
	err      error // final, since rows may have been lost
}

// A rowWriter takes whole rows.
type rowWriter interface {
	write(rows []byte) error
	close() error
}

// NewJSONLinesSink returns a sink that writes a JSON object on each line. Call
// it from the task's constructor.
func NewJSONLinesSink[T any](t *topo.Task, path string, opts ...SinkOption) (*Sink[T], error) {
	return newSink(t, path, opts, jsonLinesFormat[T])
}

// NewCSVSink returns a sink that writes a header of the fields' declared names,
// and then the rows. Call it from the task's constructor.
func NewCSVSink[T any](t *topo.Task, path string, opts ...SinkOption) (*Sink[T], error) {
	return newSink(t, path, opts, csvFormat[T])
}

func newSink[T any](t *topo.Task, path string, opts []SinkOption, newFormat func(sinkConfig) (rowFormat[T], error)) (*Sink[T], error) {
	s := &Sink[T]{task: (*engine.Task)(t), path: path}
	config, err := newSinkConfig(opts)
	if err == nil {
		s.format, err = newFormat(config)
	}
	if err == nil {
		err = s.open(config)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write to %s: %w", s.name(), err)
	}
	return s, nil
}

func (s *Sink[T]) name() string {
	if s.path == standardOutput {
		return "standard output"
	}
	return s.path
}

func (s *Sink[T]) open(config sinkConfig) error {
	target := sinkTarget{sinkConfig: config, task: s.task, path: s.path, header: s.format.header}
	switch {
	case s.path == "":
		return errors.New(`the path is empty; "-" is standard output`)
	case strings.HasSuffix(strings.ToLower(s.path), ".gz"):
		return errors.New("sinks do not compress; leave out .gz")
	}
	stream, err := isOutputStream(s.path)
	switch {
	case err != nil:
		return err
	case stream:
		return s.openStream(target)
	case s.task.Checkpointing():
		return s.openStaged(target)
	}
	out, header, err := target.openDirect()
	if err != nil {
		return err
	}
	return s.startDirect(out, header)
}

func (s *Sink[T]) openStream(target sinkTarget) error {
	out, header, err := target.openStream()
	if err != nil {
		return err
	}
	if err := s.startDirect(out, header); err != nil || !s.task.Checkpointing() {
		return err
	}
	_, err = engine.KeepState(s.task, target.stateName(), func() sinkState { return sinkState{err: s.locked(s.flush)} })
	return err
}

func (s *Sink[T]) startDirect(out rowWriter, header string) error {
	s.out, s.buffer = out, []byte(header)
	s.task.OnClose(s.close)
	s.task.OnIdle(func() error { return s.locked(s.flush) })
	return s.flush()
}

func (s *Sink[T]) openStaged(target sinkTarget) error {
	files := &stagedFiles{}
	s.out, s.staged = files, true
	s.task.OnClose(s.close)

	// Hooks that were added later may write, so the rows are sealed again on saving.
	var checkpoint uint64
	seal := func() error {
		if err := s.flush(); err != nil {
			return err
		}
		s.unsaved = false
		return files.own().seal(checkpoint)
	}
	restored, err := engine.KeepState(s.task, target.stateName(), func() (state sinkState) {
		if state.err = s.locked(seal); state.err == nil {
			state.Files = files.states()
		}
		return state
	})
	if err != nil {
		return err
	}
	s.task.OnCheckpoint(func(_ context.Context, id uint64) error {
		checkpoint = id
		return s.locked(seal)
	})
	s.task.OnCommit(func(_ context.Context, id uint64) error {
		return s.locked(func() error { return files.publish(id) })
	})
	header, err := files.open(target, restored)
	s.buffer = []byte(header)
	return err
}

// Write adds a row. It is for the task's handlers, continuations, Next and Tick,
// and for its OnDrain hooks and, in a bolt, OnCheckpoint hooks.
//
// A tuple that has no text form is refused, and the sink goes on. A failure of
// the file ends the run, whatever the bolt's retry and on_error say.
func (s *Sink[T]) Write(_ context.Context, t T) error {
	s.task.BeginStep()
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.err != nil:
		return s.err
	case s.staged && s.task.Context().Err() != nil:
		return s.describe(errSinkClosed)
	}
	s.row = t
	buffer, err := s.format.appendRow(s.buffer, &s.row)
	s.row = *new(T)
	if err != nil {
		return s.describe(err)
	}
	if s.buffer, s.unsaved = buffer, s.staged; len(buffer) >= sinkBufferSize {
		return s.fail(s.flush())
	}
	if !s.staged && !s.timerSet {
		s.timer, s.timerSet = time.AfterFunc(sinkFlushDelay, s.onTimer), true
	}
	return nil
}

var (
	errSinkClosed = errors.New("the task has closed; write from OnDrain instead")
	errUnsaved    = errors.New("a row came after the last checkpoint, and is lost; write or emit it from OnCheckpoint or OnDrain, not from OnCommit")
)

func (s *Sink[T]) onTimer() {
	_ = s.locked(func() error { // a failure has ended the run
		s.timerSet = false
		return s.flush()
	})
}

func (s *Sink[T]) describe(err error) error { return fmt.Errorf("writing to %s: %w", s.name(), err) }

// fail ends the run itself, since a bolt's policy could skip the error.
func (s *Sink[T]) fail(err error) error {
	if err != nil {
		s.err = s.describe(err)
		s.task.Fail(s.err)
	}
	return s.err
}

// locked runs work, unless the sink has failed or closed.
func (s *Sink[T]) locked(work func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err != nil {
		return s.err
	}
	return s.fail(work())
}

func (s *Sink[T]) flush() error {
	if len(s.buffer) == 0 {
		return nil
	}
	rows := s.buffer
	if s.buffer = rows[:0]; cap(rows) > 4*sinkBufferSize {
		s.buffer = nil // one large row should not hold its memory for good
	}
	return s.out.write(rows)
}

// close drops staged rows that no checkpoint holds. After a failure, a restart
// repeats them; in a run that has not failed, dropping them is the failure.
func (s *Sink[T]) close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var lost error
	if s.unsaved {
		s.task.Fail(s.describe(errUnsaved))
	} else if !s.staged && s.err == nil {
		lost = s.flush()
	}
	if s.timerSet {
		s.timer.Stop()
	}
	s.err = s.describe(errSinkClosed)
	if err := cmp.Or(lost, s.out.close()); err != nil {
		return s.describe(err)
	}
	return nil
}
