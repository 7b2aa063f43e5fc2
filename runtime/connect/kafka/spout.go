package kafka

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topoc-dev/topoc/runtime/connect"
	"github.com/topoc-dev/topoc/runtime/connect/record"
	"github.com/topoc-dev/topoc/runtime/topo"
)

const (
	// spoutName has no topic in it, so that a job's topics can change between runs.
	spoutName = "kafka spout"
	// maxOpenPartitions is high because a closed partition is only polled, and an open
	// one costs little more than its part of the task's buffer.
	maxOpenPartitions = 4096
)

// JSON returns a spout that emits a tuple for the JSON object in each committed record
// of the topics, from the earliest on. It skips tombstones, and keys that name no field.
// client has the seed brokers and any TLS, SASL or tuning, but nothing about what to consume.
//
// The component's tasks share the partitions, and find those that are added. With
// checkpoints they resume after the last records that the checkpoint holds, even if
// their number has changed. The run ends with an error at a [BadRecord] or a [Loss].
func JSON[T any](t *topo.Task, out *topo.Emitter[T], client []kgo.Opt, topics []string, opts ...Option) (topo.Spout, error) {
	options := newReadOptions(topics, opts)
	codec, err := record.NewJSON[T](record.Options{Optional: options.optional, Names: record.OptionNames{Optional: "kafka.Optional"}})
	if err != nil {
		return nil, err
	}
	return newSpout(t, client, options, emitDecoded(out, codec.Decode))
}

// Binary is like [JSON], for records in the generated binary format of T's stream.
func Binary[T any](t *topo.Task, out *topo.Emitter[T], client []kgo.Opt, topics []string, opts ...Option) (topo.Spout, error) {
	decode, err := connect.BinaryDecoder[T](t)
	if err != nil {
		return nil, err
	}
	return newSpout(t, client, newReadOptions(topics, opts), emitDecoded(out, decode))
}

// Records is like [JSON], but gives each record to emit as it is, tombstones too. It is
// for other formats, and for tuples that need a record's key, headers or time. An error
// from emit makes a [BadRecord]. A record may be kept, but holds on to those around it.
func Records(t *topo.Task, client []kgo.Opt, topics []string, emit func(*kgo.Record) error, opts ...Option) (topo.Spout, error) {
	return newSpout(t, client, newReadOptions(topics, opts), emit)
}

func emitDecoded[T any](out *topo.Emitter[T], decode func([]byte, *T) error) func(*kgo.Record) error {
	var tuple T
	return func(r *kgo.Record) error {
		if r.Value == nil {
			return nil
		}
		err := decode(r.Value, &tuple)
		if err == nil {
			out.Emit(tuple)
		}
		return err
	}
}

func newSpout(t *topo.Task, client []kgo.Opt, options readOptions, emit func(*kgo.Record) error) (topo.Spout, error) {
	s, err := newSource(client, options, emit, t.Logger())
	if err != nil {
		return nil, fmt.Errorf("cannot read from Kafka: %w", err)
	}
	if options.group != "" {
		s.commitTo(t, options.group)
	}
	return connect.NewSpout(t, s, connect.SourceConfig{Name: spoutName, Unit: connect.Messages, MaxOpen: maxOpenPartitions})
}

// A BadRecord is a record that could not be decoded. It is also the error that ends a
// run with no [OnBadRecord] handler.
type BadRecord struct {
	*kgo.Record
	Err error
}

// Error returns the place and the cause.
func (b BadRecord) Error() string {
	return fmt.Sprintf("the record at offset %d of %v cannot be decoded: %v", b.Offset, partition{b.Topic, b.Partition}, b.Err)
}

// Unwrap returns the cause.
func (b BadRecord) Unwrap() error { return b.Err }

func (s *source) deliver(r *kgo.Record) error {
	err := s.emit(r)
	if err == nil {
		return nil
	}
	bad := BadRecord{r, err}
	if s.onBad == nil {
		return fmt.Errorf("%w; kafka.OnBadRecord would take it", bad)
	}
	if err := s.onBad(bad); err != nil {
		return fmt.Errorf("handling the record at offset %d of %v: %w", r.Offset, partition{r.Topic, r.Partition}, err)
	}
	return nil
}
