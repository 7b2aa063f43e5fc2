package kafka

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/topoc-dev/topoc/internal/testservers/kafkatest"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/logtest"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/shipping"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// sinkHangLimit only turns a deadlock into a failure.
const sinkHangLimit = time.Minute

type orderOption = SinkOption[shipping.Order]

// An outlet is a topic on the shared broker, with what a test needs to write and read it.
type outlet struct {
	*testing.T
	broker      *kafkatest.Broker
	reader      *kgo.Client
	topic       string
	client      []kgo.Opt
	exactlyOnce bool
	commitTopic string
	log         *logtest.Log
}

func newOutlet(t *testing.T, partitions int, configs ...string) *outlet {
	broker := kafkatest.Shared(t)
	o := &outlet{T: t, broker: broker, topic: broker.Topic(t, partitions, configs...), client: broker.Options(), log: new(logtest.Log)}
	var err error
	o.reader, err = kgo.NewClient(broker.Options()...)
	o.must(err)
	t.Cleanup(o.reader.Close)
	return o
}

// inTransactions has the outlet's sinks be exactly once, with a commit topic that they are to make.
func (o *outlet) inTransactions() *outlet {
	name := kafkatest.Name(o)
	o.exactlyOnce, o.commitTopic = true, name
	o.Cleanup(func() { _, _ = o.admin().DeleteTopic(context.Background(), name) })
	return o
}

func eachGuarantee(t *testing.T, partitions int, test func(o *outlet), configs ...string) {
	t.Parallel()
	for _, name := range []string{"at least once", "exactly once"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := newOutlet(t, partitions, configs...)
			if name == "exactly once" {
				o.inTransactions()
			}
			test(o)
		})
	}
}

func (o *outlet) admin() *kadm.Client { return kadm.NewClient(o.reader) }

func (o *outlet) must(err error) {
	o.Helper()
	if err != nil {
		o.Fatal(err)
	}
}

func (o *outlet) refused(err error, words ...string) {
	o.Helper()
	for _, want := range words {
		if err == nil || !strings.Contains(err.Error(), want) {
			o.Fatalf("error %v does not say %q", err, want)
		}
	}
}

func (o *outlet) await(what string, condition func() bool) {
	o.Helper()
	for deadline := time.Now().Add(sinkHangLimit); !condition(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			o.Fatalf("waited in vain for %s", what)
		}
	}
}

// configure returns once the broker has the setting.
func (o *outlet) configure(topic, name, value string) {
	_, err := o.admin().AlterTopicConfigs(o.Context(), []kadm.AlterConfig{{Name: name, Value: &value}}, topic)
	o.must(err)
	o.await(name, func() bool {
		settings, err := topicSettings(o.Context(), o.reader, topic)
		return err == nil && settings[name] == value
	})
}

func (o *outlet) logger() *slog.Logger {
	return slog.New(slog.NewTextHandler(io.MultiWriter(o.log, o.Output()), nil))
}

func (o *outlet) options(opts ...orderOption) []orderOption {
	if o.exactlyOnce {
		return append(slices.Clip(opts), ExactlyOnce[shipping.Order](), CommitTopic[shipping.Order](o.commitTopic))
	}
	return opts
}

type newOrderSink = func(*topo.Task) (*Sink[shipping.Order], error)

func (o *outlet) jsonSink(opts ...orderOption) newOrderSink {
	return func(t *topo.Task) (*Sink[shipping.Order], error) {
		return NewJSONSink(t, o.client, o.topic, o.options(opts...)...)
	}
}

// A sinkJob writes the orders from a channel, until that is closed.
type sinkJob struct {
	orders  <-chan shipping.Order
	newSink newOrderSink
	onError func(error) error // as on_error is
	ctx     context.Context   // stops the run, if it is not nil
}

func (j sinkJob) NewOrders(t *shipping.OrdersTask) (topo.Spout, error) {
	return topo.SpoutFunc(func(context.Context) error {
		select {
		case order, ok := <-j.orders:
			if !ok {
				return topo.ErrDone
			}
			t.Out.Order.Emit(order)
		case <-time.After(5 * time.Millisecond):
		}
		return nil
	}), nil
}

func (j sinkJob) NewShip(t *shipping.ShipTask) (shipping.ShipBolt, error) {
	sink, err := j.newSink(t.Task)
	return shipping.ShipFunc(func(ctx context.Context, order shipping.Order) error {
		err := sink.Write(ctx, order)
		if err != nil && j.onError != nil {
			return j.onError(err)
		}
		return err
	}), err
}

func queued(orders ...shipping.Order) <-chan shipping.Order {
	queue := make(chan shipping.Order, len(orders))
	for _, order := range orders {
		queue <- order
	}
	close(queue)
	return queue
}

func numberedOrders(first, last int64) (orders []shipping.Order) {
	for id := first; id <= last; id++ {
		orders = append(orders, shipping.Order{ID: id})
	}
	return orders
}

func (o *outlet) run(job sinkJob, opts ...topo.Option) error {
	return shipping.NewShipping(job).Run(cmp.Or(job.ctx, o.Context()), append(slices.Clip(opts), topo.Logger(o.logger()))...)
}

func (o *outlet) write(newSink newOrderSink, orders ...shipping.Order) error {
	return o.run(sinkJob{orders: queued(orders...), newSink: newSink})
}

// rejections returns the errors of the orders that the sink has refused, in a run that succeeds.
func (o *outlet) rejections(newSink newOrderSink, orders ...shipping.Order) (all []error) {
	o.Helper()
	o.must(o.run(sinkJob{orders: queued(orders...), newSink: newSink, onError: func(err error) error {
		all = append(all, err)
		return nil
	}}))
	return all
}

// start returns a function that waits for the run's end.
func (o *outlet) start(job sinkJob, opts ...topo.Option) (wait func() error) {
	ended := make(chan error, 1)
	go func() { ended <- o.run(job, opts...) }()
	return func() error {
		o.await("the end of the run", func() bool { return len(ended) > 0 })
		return <-ended
	}
}

// committed returns what a reader of committed data sees of a topic, by partition, and
// whether a transaction is open. It takes one round trip, where a consumer would take many.
func (o *outlet) committed(topic string) (records []*kgo.Record, isOpen bool) {
	o.Helper()
	metadata, err := findTopic(o.Context(), o.reader, topic, false, 0)
	o.must(err)
	for index := range int32(len(metadata.Partitions)) {
		for from, end := int64(0), int64(1); from < end; {
			partition := kmsg.NewFetchRequestTopicPartition()
			partition.Partition, partition.FetchOffset, partition.PartitionMaxBytes = index, from, 8<<20
			request := kmsg.NewPtrFetchRequest()
			request.IsolationLevel = 1
			request.Topics = []kmsg.FetchRequestTopic{{Topic: topic, TopicID: metadata.TopicID, Partitions: []kmsg.FetchRequestTopicPartition{partition}}}
			response, err := request.RequestWith(o.Context(), o.reader.SeedBrokers()[0])
			o.must(err)
			answer := &response.Topics[0].Partitions[0]
			o.must(kerr.ErrorForCode(answer.ErrorCode))
			fetched, next := kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{
				Offset: from, IsolationLevel: kgo.ReadCommitted(), Topic: topic, Partition: index,
			}, answer, kgo.DefaultDecompressor(), nil)
			o.must(fetched.Err)
			records, from, end = append(records, fetched.Records...), next, answer.LastStableOffset
			isOpen = isOpen || end < answer.HighWatermark
		}
	}
	return records, isOpen
}

// settled is committed once no transaction is open.
func (o *outlet) settled(topic string) (records []*kgo.Record) {
	o.Helper()
	o.await("the end of all transactions", func() bool {
		var isOpen bool
		records, isOpen = o.committed(topic)
		return !isOpen
	})
	return records
}

func (o *outlet) orders(records []*kgo.Record) []shipping.Order {
	orders := make([]shipping.Order, len(records))
	for i, r := range records {
		o.must(json.Unmarshal(r.Value, &orders[i]))
	}
	return orders
}

// holds checks that the topic has each order up to last once.
func (o *outlet) holds(last int64) {
	o.Helper()
	got := o.orders(o.settled(o.topic))
	slices.SortFunc(got, func(a, b shipping.Order) int { return int(a.ID - b.ID) })
	if !slices.EqualFunc(got, numberedOrders(1, last), func(a, b shipping.Order) bool { return a.ID == b.ID }) {
		o.Fatalf("got %d orders, want 1 to %d: %.20v", len(got), last, got[:min(len(got), 20)])
	}
}
