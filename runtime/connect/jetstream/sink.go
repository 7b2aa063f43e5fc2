package jetstream

import (
	"context"
	"encoding"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"
	natsjs "github.com/nats-io/nats.go/jetstream"

	"github.com/topoc-dev/topoc/runtime/connect"
	"github.com/topoc-dev/topoc/runtime/connect/record"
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
type Sink[T any] struct{ writer *connect.Writer[T] }

// A SinkOption changes how a [Sink] publishes.
type SinkOption[T any] struct{ apply func(*subjectSink[T]) }

// MessageID gives each message the id that id returns, which must not be empty.
// A stream stores an id once within its duplicate window, so a tuple that is
// written again after a crash is stored exactly once if the restart comes in
// time. A stream that has no window gets a warning. The id is escaped as in
// [SubjectTokens].
//
// Once the job has started from a savepoint, a dot and a name for that start
// follow each id, so that the stream stores what the job publishes again.
func MessageID[T any](id func(T) string) SinkOption[T] {
	return SinkOption[T]{func(s *subjectSink[T]) { s.id = id }}
}

// SubjectTokens appends a token to the sink's subject for each string that tokens
// returns. Each stays one literal token: the characters . * > and %, spaces, and
// bytes that are not printable ASCII become %XX, and the empty string becomes %.
func SubjectTokens[T any](tokens func(T) []string) SinkOption[T] {
	return SinkOption[T]{func(s *subjectSink[T]) { s.tokens = tokens }}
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

// NewBinarySink returns a sink that publishes each tuple to subject in its stream's generated
// binary format, as [connect.BinaryEncoder] has it. Call it from the task's constructor.
func NewBinarySink[T encoding.BinaryMarshaler](t *topo.Task, js natsjs.JetStream, subject string, opts ...SinkOption[T]) (*Sink[T], error) {
	return NewBinaryStructSink(t, js, subject, opts...)
}

// NewBinaryStructSink is [NewBinarySink] for a stream that is a Go struct, which has no generated methods.
func NewBinaryStructSink[T any](t *topo.Task, js natsjs.JetStream, subject string, opts ...SinkOption[T]) (*Sink[T], error) {
	encode, err := connect.BinaryEncoder[T](t)
	if err != nil {
		return nil, cannotPublish(subject, err)
	}
	return newSink(t, js, subject, opts, func(tuple T) ([]byte, error) { return encode(nil, tuple) })
}

func newSink[T any](t *topo.Task, js natsjs.JetStream, subject string, opts []SinkOption[T], encode func(T) ([]byte, error)) (*Sink[T], error) {
	if js == nil {
		return nil, cannotPublish(subject, errNoJetStream)
	}
	if err := checkSubject(subject, false); err != nil {
		return nil, cannotPublish(subject, err)
	}
	warnIfOld(t, js)
	s := &subjectSink[T]{task: t, subject: subject, encode: encode}
	for _, opt := range opts {
		if opt.apply != nil {
			opt.apply(s)
		}
	}
	writer, err := connect.NewWriter(t, connect.SinkConfig[T, struct{}]{
		Name: "jetstream sink " + subject, AtLeastOnce: true,
		Open: func(_ context.Context, start connect.Start[struct{}]) (_ connect.Sink[T, struct{}], err error) {
			if start.Branch != "" {
				s.idSuffix = "." + start.Branch // an escaped id has no dot
			}
			s.publisher, err = newPublisher(js, t.Logger(), start.Fail)
			return s, err
		},
	})
	if err != nil {
		return nil, cannotPublish(subject, err)
	}
	t.OnDrain(func(context.Context) error {
		s.draining = true
		return nil
	})
	return &Sink[T]{writer}, nil
}

func cannotPublish(subject string, err error) error {
	return fmt.Errorf("cannot publish to %s: %w", subject, err)
}

// Write publishes a message. It does not wait for the acknowledgement, but
// blocks while too many are outstanding. It is for the task's handlers,
// continuations, Next and Tick, and for its OnDrain hooks and, in a bolt,
// OnCheckpoint and OnCommit hooks.
//
// A tuple that has no encoding, an empty id or too long a subject is refused, and
// the sink goes on. A message that is too large, that the stream refuses or that
// no stream takes ends the run, whatever the bolt's retry and on_error say.
func (s *Sink[T]) Write(ctx context.Context, t T) error { return s.writer.Write(ctx, t) }

// A subjectSink publishes each tuple at once, so it has nothing to prepare or commit.
type subjectSink[T any] struct {
	task              *topo.Task
	subject           string
	encode            func(T) ([]byte, error)
	id                func(T) string
	idSuffix          string
	tokens            func(T) []string
	publisher         *publisher
	draining, drained bool
}

func (s *subjectSink[T]) Write(ctx context.Context, t T) error {
	if s.task.Context().Err() != nil {
		return connect.Rejected(cannotPublish(s.subject, errors.New("the task has closed; write from OnDrain instead")))
	}
	message, err := s.message(t)
	if err != nil {
		return connect.Rejected(cannotPublish(s.subject, err))
	}
	return s.publisher.publish(ctx, message)
}

func (*subjectSink[T]) Prepare(context.Context, connect.BatchID) (struct{}, error) {
	return struct{}{}, nil
}

func (*subjectSink[T]) Commit(context.Context, connect.Batch[struct{}]) error { return nil }

func (s *subjectSink[T]) Sync(ctx context.Context) error {
	err := s.publisher.flush(ctx)
	s.drained = s.draining && err == nil
	return err
}

func (s *subjectSink[T]) message(t T) (message *nats.Msg, err error) {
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
		message.Header.Set(natsjs.MsgIDHeader, escape(id)+s.idSuffix)
	}
	message.Data, err = s.encode(t)
	return message, err
}

// Close waits for what the last OnCommit hooks wrote. Without a drain the run has
// aborted, which must be prompt, or has stopped, and will repeat those hooks.
func (s *subjectSink[T]) Close() error {
	defer s.publisher.close()
	if s.drained {
		err := s.publisher.flush(context.Background())
		if err == nil {
			s.publisher.streams.checks.Wait() // or a short run would miss its warning
		}
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	if s.publisher.flush(ctx) == nil {
		defer context.AfterFunc(ctx, s.publisher.streams.stop)()
		s.publisher.streams.checks.Wait()
	}
	return nil
}
