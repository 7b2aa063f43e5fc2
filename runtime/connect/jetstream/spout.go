package jetstream

import (
	"encoding"
	"fmt"
	"slices"

	natsjs "github.com/nats-io/nats.go/jetstream"

	"github.com/topoc-dev/topoc/internal/nats/natserr"
	"github.com/topoc-dev/topoc/runtime/connect"
	"github.com/topoc-dev/topoc/runtime/connect/record"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// JSON returns a spout that emits a tuple for the JSON object in each message of
// a stream, from the oldest on. It skips keys that name no field, and the markers
// that stand for deleted messages.
//
// The component's tasks share the messages, each in the stream's order, except
// that one task reads them all for a source of timed streams. With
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
	return newSpout(t, js, stream, options, emitDecoded(out, options, codec.Decode))
}

// Binary is like [JSON], for messages in the generated binary format of T's stream. P is inferred.
func Binary[T any, P interface {
	*T
	encoding.BinaryUnmarshaler
}](t *topo.Task, out *topo.Emitter[T], js natsjs.JetStream, stream string, opts ...Option) (topo.Spout, error) {
	return BinaryStruct(t, out, js, stream, opts...)
}

// BinaryStruct is [Binary] for a stream that is a Go struct, which has no generated methods.
func BinaryStruct[T any](t *topo.Task, out *topo.Emitter[T], js natsjs.JetStream, stream string, opts ...Option) (topo.Spout, error) {
	decode, err := connect.BinaryDecoder[T](t)
	if err != nil {
		return nil, err
	}
	options := newReadOptions(opts)
	return newSpout(t, js, stream, options, emitDecoded(out, options, decode))
}

// Messages is like [JSON], but gives each message to emit as it is. It is for
// other formats, for a bolt that does the decoding, and for tuples that need a
// message's subject, headers or time. An error from emit makes a [BadMessage].
func Messages(t *topo.Task, js natsjs.JetStream, stream string, emit func(Message) error, opts ...Option) (topo.Spout, error) {
	return newSpout(t, js, stream, newReadOptions(opts), emit)
}

// emitDecoded passes over the markers that stand for no tuple. A key-value bucket's
// are written by its users, who may want them, so a handler still gets those.
func emitDecoded[T any](out *topo.Emitter[T], options readOptions, decode func([]byte, *T) error) func(Message) error {
	var tuple T
	return func(m Message) error {
		if isServerMarker(m) || options.onBad == nil && isKeyValueMarker(m) {
			return nil
		}
		err := decode(m.Data, &tuple)
		if err == nil {
			out.Emit(tuple)
		}
		return err
	}
}

func newSpout(t *topo.Task, js natsjs.JetStream, name string, options readOptions, emit func(Message) error) (topo.Spout, error) {
	s := &source{
		stream: stream{js, name}, readOptions: options, emit: emit,
		tasks: len(t.Tasks(t.Component())), log: t.Logger(), origins: originWatch{log: t.Logger()},
	}
	// What is late goes by a split's own order, and must not depend on the number of tasks.
	if s.isTimed = connect.IsTimed(t); s.isTimed {
		s.tasks = 1
	}
	if js == nil {
		return nil, s.describe(errNoJetStream)
	}
	for _, filter := range s.subjects {
		if err := checkSubject(filter, true); err != nil {
			return nil, s.describe(err)
		}
	}
	warnIfOld(t, js)
	return connect.NewSpout(t, s, connect.SourceConfig{Name: "jetstream spout " + name, Unit: connect.Messages})
}

func warnIfOld(t *topo.Task, js natsjs.JetStream) {
	if t.Index() == 0 {
		natserr.WarnIfOld(t.Logger(), js.Conn())
	}
}

// deliver emits a message of the task's share, if its subject is wanted.
func (s *source) deliver(e entry) error {
	subject := e.message.Subject
	if len(s.subjects) > 0 && !slices.ContainsFunc(s.subjects, func(filter string) bool { return matches(filter, subject) }) {
		return nil
	}
	message := Message{Stream: s.name, Sequence: e.sequence, Time: e.stored, Subject: subject, Header: e.message.Header, Data: e.message.Data}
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

func (s *source) removed(lost loss) error {
	if s.onRemoved == nil {
		which := fmt.Sprintf("messages %d to %d", lost.First, lost.Last)
		if lost.counted {
			which = fmt.Sprintf("%d of the messages up to %d", lost.Last-lost.First+1, lost.Last)
		}
		return s.describe(fmt.Errorf("%s were removed before they were read; keep messages longer, or accept the loss with OnRemoved", which))
	}
	if err := s.onRemoved(lost.First, lost.Last); err != nil {
		return fmt.Errorf("handling the removal of messages %d to %d of stream %s: %w", lost.First, lost.Last, s.name, err)
	}
	return nil
}
