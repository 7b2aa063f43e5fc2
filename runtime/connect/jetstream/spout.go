package jetstream

import (
	"context"
	"encoding"
	"errors"
	"fmt"
	"slices"
	"time"

	natsjs "github.com/nats-io/nats.go/jetstream"

	"github.com/topoc-dev/topoc/runtime/connect/record"
	"github.com/topoc-dev/topoc/runtime/internal/engine"
	"github.com/topoc-dev/topoc/runtime/topo"
)

const (
	// startPatience is how long a first start waits for the stream, which outlasts an election.
	startPatience = 20 * time.Second
	// entriesPerStep bounds how long a checkpoint or a stop waits for Next.
	entriesPerStep = 64
)

// JSON returns a spout that emits a tuple for the JSON object in each message of
// a stream, from the oldest on. It skips keys that name no field.
//
// The component's tasks share the messages, each in the stream's order. With
// checkpoints they resume after the last message that the checkpoint holds, even
// if their number has changed. The run ends with an error if messages were
// removed before they were read, or the stream was deleted and made again. The
// stream's retention policy must be limits.
func JSON[T any](t *topo.Task, out *topo.Emitter[T], js natsjs.JetStream, stream string, opts ...Option) (topo.Spout, error) {
	options := newReadOptions(opts)
	codec, err := record.NewJSON[T](record.Options{Optional: options.optional, Names: record.OptionNames{Optional: "jetstream.Optional"}})
	if err != nil {
		return nil, err
	}
	return newSpout(t, js, stream, options, emitDecoded(out, codec.Decode))
}

// Binary is like [JSON], for messages in T's generated binary format. P is inferred.
func Binary[T any, P interface {
	*T
	encoding.BinaryUnmarshaler
}](t *topo.Task, out *topo.Emitter[T], js natsjs.JetStream, stream string, opts ...Option) (topo.Spout, error) {
	decode := func(data []byte, tuple *T) error { return P(tuple).UnmarshalBinary(data) }
	return newSpout(t, js, stream, newReadOptions(opts), emitDecoded(out, decode))
}

// Messages is like [JSON], but gives each message to emit as it is. It is for
// other formats, for a bolt that does the decoding, and for tuples that need a
// message's subject, headers or time. An error from emit makes a [BadMessage].
func Messages(t *topo.Task, js natsjs.JetStream, stream string, emit func(Message) error, opts ...Option) (topo.Spout, error) {
	return newSpout(t, js, stream, newReadOptions(opts), emit)
}

func emitDecoded[T any](out *topo.Emitter[T], decode func([]byte, *T) error) func(Message) error {
	var tuple T
	return func(m Message) error {
		tuple = *new(T)
		err := decode(m.Data, &tuple)
		if err == nil {
			out.Emit(tuple)
		}
		return err
	}
}

type spout struct {
	readOptions
	task     *engine.Task
	reader   reader
	emit     func(Message) error
	position position
	first    *entry // read by the constructor
}

func newSpout(t *topo.Task, js natsjs.JetStream, stream string, options readOptions, emit func(Message) error) (topo.Spout, error) {
	s := &spout{
		readOptions: options, task: (*engine.Task)(t), emit: emit,
		reader: reader{js: js, stream: stream, log: t.Logger(), maxBytes: fetchBytes},
	}
	if err := s.open(); err != nil {
		return nil, s.describe(err)
	}
	return s, nil
}

func (s *spout) describe(err error) error {
	return fmt.Errorf("cannot read stream %s: %w", s.reader.stream, err)
}

func (s *spout) open() error {
	if s.reader.js == nil {
		return errNoJetStream
	}
	for _, filter := range s.subjects {
		if err := checkSubject(filter, true); err != nil {
			return err
		}
	}
	s.task.OnClose(func() error {
		s.reader.discard()
		return nil
	})
	saved, err := engine.KeepState(s.task, "jetstream spout "+s.reader.stream, func() position { return s.position })
	if err != nil {
		return err
	}
	index, tasks := s.task.Index(), len(s.task.Tasks(s.task.Component()))
	if len(saved) == 0 {
		s.position = position{index: uint64(index), tasks: uint64(tasks)}
		return s.start()
	}
	if s.position, err = resume(saved, index, tasks); err != nil {
		return err
	}
	if s.untilEnd != (s.position.End != nil) {
		return errors.New("UntilEnd was added or removed since the first start")
	}
	s.reader.created, s.reader.through = s.position.Created, s.position.Through
	return nil
}

// start finds where the stream begins and ends on a first start.
func (s *spout) start() error {
	ctx, cancel := context.WithTimeout(s.task.Context(), startPatience)
	defer cancel()
	var info *natsjs.StreamInfo
	err := s.reader.retry(ctx, func() (err error) {
		info, err = s.reader.inspect(ctx, true)
		return err
	})
	if err != nil {
		return explainSilence(err)
	}
	p, state := &s.position, info.State
	p.Created, p.Through, p.Holes = info.Created, state.LastSeq, spansOf(state.Deleted)
	if s.untilEnd {
		p.End = &state.LastSeq
	}
	s.reader.created, s.reader.through = p.Created, p.Through
	if state.Msgs == 0 {
		return nil
	}
	// A stream at its limits drops its oldest message all the time, so the input
	// begins with the first that can really be had.
	s.reader.through = state.FirstSeq - 1
	first, err := s.reader.next(ctx)
	if p.Through = first.sequence; first.message != nil {
		p.Through, s.first = first.sequence-1, &first
	}
	return explainSilence(err)
}

func explainSilence(err error) error {
	if isTransient(err) {
		return fmt.Errorf("no answer in %s; check that the server is up, has JetStream on, and permits the requests: %w", startPatience, err)
	}
	return err
}

func (s *spout) Next(ctx context.Context) error {
	if s.position.atEnd() {
		return topo.ErrDone
	}
	e, err := s.await(ctx)
	if err != nil {
		return s.describe(err)
	}
	s.task.BeginStep()
	defer s.position.forgetPassed()
	for taken, ok := 1, true; ok; taken++ {
		if err := s.take(e); err != nil {
			// An error from Next passes for a stop if one is under way, or for
			// the end of the input if a handler returned that.
			s.task.Fail(err)
			return err
		}
		if taken == entriesPerStep || s.position.atEnd() || ctx.Err() != nil {
			break
		}
		e, ok = s.reader.ready()
	}
	return nil
}

func (s *spout) await(ctx context.Context) (entry, error) {
	if first := s.first; first != nil {
		s.first = nil
		return *first, nil
	}
	return s.reader.next(ctx)
}

func (s *spout) take(e entry) error {
	lastRemoved := e.sequence
	if e.message != nil {
		lastRemoved--
	}
	if s.position.loses(lastRemoved) {
		if err := s.removed(s.position.Through+1, lastRemoved); err != nil {
			return err
		}
	}
	s.position.Through = e.sequence
	if e.message == nil || !s.position.wants(e.sequence) || !s.selects(e.message.Subject()) {
		return nil
	}
	message := Message{
		Stream: s.reader.stream, Sequence: e.sequence, Time: e.stored,
		Subject: e.message.Subject(), Header: e.message.Headers(), Data: e.message.Data(),
	}
	err := s.emit(message)
	if err == nil {
		return nil
	}
	bad := BadMessage{Message: message, Err: err}
	if s.onBad == nil {
		return bad
	}
	if err := s.onBad(bad); err != nil {
		return fmt.Errorf("handling message %d of stream %s: %w", bad.Sequence, bad.Stream, err)
	}
	return nil
}

func (s *spout) selects(subject string) bool {
	return len(s.subjects) == 0 || slices.ContainsFunc(s.subjects, func(filter string) bool { return matches(filter, subject) })
}

func (s *spout) removed(first, last uint64) error {
	if s.onRemoved == nil {
		return s.describe(fmt.Errorf("messages %d to %d were removed before they were read; keep messages longer, or accept the loss with OnRemoved", first, last))
	}
	if err := s.onRemoved(first, last); err != nil {
		return fmt.Errorf("handling the removal of messages %d to %d of stream %s: %w", first, last, s.reader.stream, err)
	}
	return nil
}
