package connectors

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/zeebo/xxh3"

	"github.com/topoc-dev/topoc/bench/workload/reading"
	"github.com/topoc-dev/topoc/internal/testservers"
	"github.com/topoc-dev/topoc/runtime/connect/kafka"
	"github.com/topoc-dev/topoc/runtime/connect/record"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// Partitions is how many a topic has.
const Partitions = 4

// hangLimit only turns a hang into a failure.
const hangLimit = 5 * time.Minute

// A Topic has orders as JSON, with the customer as the key. It is an [Output].
type Topic struct {
	Addr, Name  string
	ExactlyOnce bool     // for the sink
	Network     *Network // for the sink; optional
}

// NewTopic makes a topic on the broker at addr, and waits until it has leaders.
func NewTopic(addr string) (*Topic, error) {
	t := &Topic{Addr: addr, Name: testservers.UniqueName()}
	return t, t.withClient(func(ctx context.Context, client *kgo.Client) error {
		if _, err := kadm.NewClient(client).CreateTopic(ctx, Partitions, 1, nil, t.Name); err != nil {
			return err
		}
		for {
			if _, err := t.ends(ctx, client); err == nil || ctx.Err() != nil {
				return err
			}
			time.Sleep(10 * time.Millisecond)
		}
	}, kgo.MetadataMinAge(10*time.Millisecond), kgo.RequestRetries(0))
}

// options are those of every contender: the rest are franz-go's defaults.
func (t *Topic) options() []kgo.Opt { return []kgo.Opt{kgo.SeedBrokers(t.Addr)} }

func (t *Topic) withClient(use func(context.Context, *kgo.Client) error, opts ...kgo.Opt) error {
	client, err := kgo.NewClient(append(t.options(), opts...)...)
	if err != nil {
		return err
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(context.Background(), hangLimit)
	defer cancel()
	return use(ctx, client)
}

// ends returns the end offset of each partition that is not empty.
func (t *Topic) ends(ctx context.Context, client *kgo.Client) (map[int32]int64, error) {
	listed, err := kadm.NewClient(client).ListEndOffsets(ctx, t.Name)
	ends := map[int32]int64{}
	listed.Each(func(end kadm.ListedOffset) {
		if end.Offset > 0 {
			ends[end.Partition] = end.Offset
		}
	})
	return ends, errors.Join(err, listed.Error())
}

// Remove deletes the topic.
func (t *Topic) Remove() error {
	return t.withClient(func(ctx context.Context, client *kgo.Client) error {
		_, err := kadm.NewClient(client).DeleteTopic(ctx, t.Name)
		return err
	})
}

// Bare produces the first n orders.
func (t *Topic) Bare(n int64) error { return t.Produce(0, n) }

// Produce sends a range of orders without waiting, and flushes once. It encodes them as
// the sink does, so that the encoder has no part in the ratio.
func (t *Topic) Produce(from, to int64) error {
	codec, err := record.NewJSON[reading.Order](record.Options{})
	if err != nil {
		return err
	}
	return t.withClient(func(ctx context.Context, client *kgo.Client) (err error) {
		var (
			o       reading.Order
			failure error
		)
		promise := func(_ *kgo.Record, err error) { // never called concurrently
			if err != nil {
				failure = err
			}
		}
		for i := from; i < to; i++ {
			o = order(i)
			b := append(make([]byte, 0, 160), o.Customer...) // one allocation holds the key and the value
			if b, err = codec.Append(b, &o); err != nil {
				return err
			}
			client.Produce(ctx, &kgo.Record{Topic: t.Name, Key: b[:len(o.Customer)], Value: b[len(o.Customer):]}, promise)
		}
		if err := client.Flush(ctx); err != nil {
			return err
		}
		return failure
	})
}

// Sink returns a bolt that writes with [kafka.NewJSONSink].
func (t *Topic) Sink(task *topo.Task) (reading.SinkBolt, error) {
	client, opts := t.options(), []kafka.SinkOption[reading.Order]{kafka.Key(func(o reading.Order) []byte { return []byte(o.Customer) })}
	if t.ExactlyOnce {
		opts = append(opts, kafka.ExactlyOnce[reading.Order]())
	}
	if t.Network != nil {
		client = append(client, kgo.Dialer(t.Network.dial))
	}
	sink, err := kafka.NewJSONSink(task, client, t.Name, opts...)
	return reading.SinkFunc(sink.Write), err
}

func (t *Topic) spout(task *reading.SourceTask) (topo.Spout, error) {
	return kafka.JSON(task.Task, task.Out.Order, t.options(), []string{t.Name}, kafka.UntilEnd())
}

// Loop adds up the topic with a poll loop and encoding/json.
func (t *Topic) Loop() (total reading.Total, err error) {
	var o reading.Order
	err = t.consume(func(r *kgo.Record) error {
		o = reading.Order{}
		err := json.Unmarshal(r.Value, &o)
		total.Add(&o)
		return err
	})
	return total, err
}

// consume handles the committed records, up to the topic's end.
func (t *Topic) consume(handle func(*kgo.Record) error) error {
	return t.withClient(func(ctx context.Context, client *kgo.Client) error {
		ends, err := t.ends(ctx, client)
		for err == nil && len(ends) > 0 {
			fetches := client.PollFetches(ctx)
			err = fetches.Err()
			fetches.EachPartition(func(p kgo.FetchTopicPartition) {
				for _, r := range p.Records {
					if err == nil && !r.Attrs.IsControl() {
						err = handle(r)
					}
				}
				if n := len(p.Records); n > 0 && p.Records[n-1].Offset+1 >= ends[p.Partition] {
					delete(ends, p.Partition)
				}
			})
		}
		return err
	}, kgo.ConsumeTopics(t.Name), kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		kgo.KeepControlRecords()) // a transaction's marker may be the last of a partition
}

// Check compares a hash of the keys and values with that of encoding/json's.
func (t *Topic) Check(n int64) error {
	var got reading.Total
	if err := t.consume(func(r *kgo.Record) error {
		addRecord(&got, r.Key, r.Value)
		return nil
	}); err != nil {
		return fmt.Errorf("reading the topic back: %w", err)
	}
	if encoded.Orders > n {
		encoded = reading.Total{}
	}
	for encoded.Orders < n {
		o := order(encoded.Orders)
		value, err := json.Marshal(&o)
		if err != nil {
			return err
		}
		addRecord(&encoded, []byte(o.Customer), value)
	}
	return compare(got, encoded)
}

// encoded is what the last Check wanted. It takes seconds to find, and the next often wants the same.
var encoded reading.Total

func addRecord(total *reading.Total, key, value []byte) {
	total.Orders++
	total.Sum += int64(xxh3.HashSeed(value, xxh3.Hash(key)))
}
