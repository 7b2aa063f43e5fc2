package jetstream

import (
	"context"
	"encoding"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"
	natsjs "github.com/nats-io/nats.go/jetstream"

	"github.com/topoc-dev/topoc/runtime/connect/record"
	"github.com/topoc-dev/topoc/runtime/internal/engine"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// A Sink publishes one task's tuples, a message for each. The task closes it.
//
// No checkpoint completes, and no run ends without an error, until a stream has
// acknowledged all that was written before. What a reconnect or an election lost
// is sent again, and may then be stored after later messages.
//
// So with checkpoints each tuple is stored at least once. Those written since the
// last checkpoint come again after a crash, unless they have a [MessageID].
type Sink[T any] struct {
	task      *engine.Task
	subject   string
	encode    func(T) ([]byte, error)
	id        func(T) string
	tokens    func(T) []string
	publisher *publisher
	drained   bool
}

// A SinkOption changes how a [Sink] publishes.
type SinkOption[T any] struct{ apply func(*Sink[T]) }

// MessageID gives each message the id that id returns, which must not be empty.
// A stream stores an id once within its duplicate window, so a tuple that is
// written again after a crash is stored exactly once if the restart comes in
// time. The id is escaped as in [SubjectTokens].
func MessageID[T any](id func(T) string) SinkOption[T] {
	return SinkOption[T]{func(s *Sink[T]) { s.id = id }}
}

// SubjectTokens appends a token to the sink's subject for each string that tokens
// returns. Each stays one literal token: the characters . * > and %, spaces, and
// bytes that are not printable ASCII become %XX, and the empty string becomes %.
func SubjectTokens[T any](tokens func(T) []string) SinkOption[T] {
	return SinkOption[T]{func(s *Sink[T]) { s.tokens = tokens }}
}

// NewJSONSink returns a sink that publishes each tuple to subject as a JSON
// object. Call it from the task's constructor.
func NewJSONSink[T any](t *topo.Task, js natsjs.JetStream, subject string, opts ...SinkOption[T]) (*Sink[T], error) {
	codec, err := record.NewJSON[T](record.Options{})
	if err != nil {
		return nil, err
	}
	return newSink(t, js, subject, opts, func(tuple T) ([]byte, error) { return codec.Append(nil, &tuple) })
}

// NewBinarySink returns a sink that publishes each tuple to subject in its
// generated binary format. Call it from the task's constructor.
func NewBinarySink[T encoding.BinaryMarshaler](t *topo.Task, js natsjs.JetStream, subject string, opts ...SinkOption[T]) (*Sink[T], error) {
	return newSink(t, js, subject, opts, T.MarshalBinary)
}

func newSink[T any](t *topo.Task, js natsjs.JetStream, subject string, opts []SinkOption[T], encode func(T) ([]byte, error)) (*Sink[T], error) {
	s := &Sink[T]{task: (*engine.Task)(t), subject: subject, encode: encode}
	for _, opt := range opts {
		if opt.apply != nil {
			opt.apply(s)
		}
	}
	if err := s.open(js); err != nil {
		return nil, cannotPublish(subject, err)
	}
	return s, nil
}

func cannotPublish(subject string, err error) error {
	return fmt.Errorf("cannot publish to %s: %w", subject, err)
}

func (s *Sink[T]) open(js natsjs.JetStream) (err error) {
	if js == nil {
		return errNoJetStream
	}
	if err := checkSubject(s.subject, false); err != nil {
		return err
	}
	if s.publisher, err = newPublisher(js, s.task.Fail); err != nil {
		return err
	}
	s.task.OnClose(s.close)
	// A hook that is added during the drain runs after all the others.
	s.task.OnDrain(func(context.Context) error {
		s.task.OnDrain(func(ctx context.Context) error {
			err := s.publisher.flush(ctx)
			s.drained = err == nil
			return err
		})
		return nil
	})
	// There is nothing to keep, but state is saved after every OnCheckpoint hook.
	_, err = engine.KeepState(s.task, "jetstream sink "+s.subject, func() struct{} {
		if err := s.publisher.flush(s.task.Context()); err != nil {
			s.task.Fail(err)
		}
		return struct{}{}
	})
	return err
}

// Write publishes a message. It does not wait for the acknowledgement, but
// blocks while too many are outstanding. It is for the task's handlers,
// continuations, Next and Tick, and for its OnDrain hooks and, in a bolt,
// OnCheckpoint and OnCommit hooks.
//
// A tuple that has no encoding, an empty id or too long a subject is refused, and
// the sink goes on. A message that is too large, that the stream refuses or that
// no stream takes ends the run, whatever the bolt's retry and on_error say.
func (s *Sink[T]) Write(_ context.Context, t T) error {
	s.task.BeginStep()
	if s.task.Context().Err() != nil {
		return cannotPublish(s.subject, errors.New("the task has closed; write from OnDrain instead"))
	}
	message, err := s.message(t)
	if err != nil {
		return cannotPublish(s.subject, err)
	}
	// Next's context would drop the tuple on a stop.
	return s.publisher.publish(s.task.Context(), message)
}

func (s *Sink[T]) message(t T) (message *nats.Msg, err error) {
	message = nats.NewMsg(s.subject)
	if s.tokens != nil {
		for _, token := range s.tokens(t) {
			message.Subject += "." + escape(token)
		}
	}
	if size := len(message.Subject); size > maxSubjectSize {
		return nil, fmt.Errorf("the subject has %d bytes, and the limit is %d", size, maxSubjectSize)
	}
	if s.id != nil {
		id := s.id(t)
		if id == "" {
			return nil, errors.New("the message id is empty")
		}
		message.Header.Set(natsjs.MsgIDHeader, escape(id))
	}
	message.Data, err = s.encode(t)
	return message, err
}

// close waits for what the last commit wrote. Without a drain the run has aborted,
// which must be prompt, or has stopped, and will repeat that commit.
func (s *Sink[T]) close() error {
	defer s.publisher.close()
	if s.drained {
		return s.publisher.flush(context.Background())
	}
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	_ = s.publisher.flush(ctx)
	return nil
}
