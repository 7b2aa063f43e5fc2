package kafka_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/topoc-dev/topoc/internal/testservers/kafkatest"
	"github.com/topoc-dev/topoc/internal/testservers/natstest"
	"github.com/topoc-dev/topoc/runtime/connect/kafka"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/logtest"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/shipping"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// hangLimit only turns a deadlock into a failure.
const hangLimit = time.Minute

// An inlet is a topic on the shared broker, and the means to read it.
type inlet struct {
	*testing.T
	broker      *kafkatest.Broker
	topic       string
	producer    *kgo.Client
	admin       *kadm.Client
	client      []kgo.Opt // the spout's
	checkpoints topo.Option
	log         *logtest.Log
}

func newInlet(t *testing.T, partitions int, configs ...string) *inlet {
	t.Parallel()
	broker := kafkatest.Shared(t)
	in := &inlet{
		T: t, broker: broker, topic: broker.Topic(t, partitions, configs...), client: broker.Options(),
		checkpoints: topo.Checkpoints(t.TempDir(), 20*time.Millisecond), log: new(logtest.Log),
	}
	in.producer = in.newProducer()
	in.admin = kadm.NewClient(in.producer)
	return in
}

func (in *inlet) newProducer(opts ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(slices.Concat(in.broker.Options(), []kgo.Opt{
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.MetadataMinAge(10 * time.Millisecond),
		kgo.RetryBackoffFn(func(int) time.Duration { return 10 * time.Millisecond }),
	}, opts)...)
	in.must(err)
	in.Cleanup(client.Close)
	return client
}

// throughRelay sends the spout's connections through a relay that can cut them.
func (in *inlet) throughRelay() *natstest.Relay {
	relay := natstest.Proxy(in.T, in.broker.Addr())
	in.client = append(in.client, kgo.Dialer(func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, relay.Addr())
	}))
	return relay
}

// refuseConnections has the spout's dials fail until the result is set.
func (in *inlet) refuseConnections() *atomic.Bool {
	var isUp atomic.Bool
	in.client = append(in.client, kgo.Dialer(func(ctx context.Context, network, addr string) (net.Conn, error) {
		if !isUp.Load() {
			return nil, &net.OpError{Op: "dial", Err: errors.New("connection refused")}
		}
		return new(net.Dialer).DialContext(ctx, network, addr)
	}))
	return &isUp
}

func (in *inlet) must(err error) {
	in.Helper()
	if err != nil {
		in.Fatal(err)
	}
}

func (in *inlet) refused(err error, phrases ...string) {
	in.Helper()
	for _, phrase := range phrases {
		if err == nil || !strings.Contains(err.Error(), phrase) {
			in.Fatalf("the error %v does not say %q", err, phrase)
		}
	}
}

func (in *inlet) await(what string, condition func() bool) {
	in.Helper()
	for deadline := time.Now().Add(hangLimit); !condition(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			in.Fatalf("waited in vain for %s", what)
		}
	}
}

func (in *inlet) awaitLog(phrase string) {
	in.Helper()
	in.await("a log line with "+phrase, func() bool { return in.log.Has(phrase) })
}

func orderJSON(id int64) string { return fmt.Sprintf(`{"id":%d,"town":""}`, id) }

func ids(first, last int64) (all []int64) {
	for id := first; id <= last; id++ {
		all = append(all, id)
	}
	return all
}

func (in *inlet) send(producer *kgo.Client, records ...*kgo.Record) {
	in.Helper()
	for _, r := range records {
		if r.Topic == "" {
			r.Topic = in.topic
		}
	}
	in.must(producer.ProduceSync(in.Context(), records...).FirstErr())
}

func valued(partition int32, values ...string) (records []*kgo.Record) {
	for _, value := range values {
		records = append(records, &kgo.Record{Partition: partition, Value: []byte(value)})
	}
	return records
}

func orders(partition int32, first, last int64) (records []*kgo.Record) {
	for _, id := range ids(first, last) {
		records = append(records, valued(partition, orderJSON(id))...)
	}
	return records
}

func (in *inlet) fill(partition int32, first, last int64) {
	in.Helper()
	in.send(in.producer, orders(partition, first, last)...)
}

// awaitLeaders returns once that many of a topic's partitions can be written and read.
func (in *inlet) awaitLeaders(topic string, partitions int) {
	in.Helper()
	request := kmsg.NewPtrListOffsetsRequest()
	request.Topics = []kmsg.ListOffsetsRequestTopic{{Topic: topic}}
	for index := range int32(partitions) {
		p := kmsg.NewListOffsetsRequestTopicPartition()
		p.Partition, p.Timestamp = index, -1
		request.Topics[0].Partitions = append(request.Topics[0].Partitions, p)
	}
	in.await("leaders", func() bool {
		response, err := request.RequestWith(in.Context(), in.producer.SeedBrokers()[0])
		in.must(err)
		return !slices.ContainsFunc(response.Topics[0].Partitions, func(p kmsg.ListOffsetsResponseTopicPartition) bool { return p.ErrorCode != 0 })
	})
	in.producer = in.newProducer() // the old one has the old partitions
}

func (in *inlet) growTo(partitions int) {
	in.Helper()
	responses, err := in.admin.UpdatePartitions(in.Context(), partitions, in.topic)
	in.must(err)
	in.must(responses.Error())
	in.awaitLeaders(in.topic, partitions)
}

func (in *inlet) create(topic string, partitions int) {
	in.Helper()
	_, err := in.admin.CreateTopic(in.Context(), int32(partitions), 1, nil, topic)
	in.must(err)
	in.Cleanup(func() { _, _ = in.admin.DeleteTopic(context.Background(), topic) }) // the test may have done it
	in.awaitLeaders(topic, partitions)
}

func (in *inlet) delete(topic string) {
	in.Helper()
	_, err := in.admin.DeleteTopic(in.Context(), topic)
	in.must(err)
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: &topic}}
	in.await("the topic to go", func() bool {
		response, err := request.RequestWith(in.Context(), in.producer)
		return err == nil && response.Topics[0].ErrorCode == kerr.UnknownTopicOrPartition.Code
	})
}

type newOrders = func(*shipping.OrdersTask) (topo.Spout, error)

func (in *inlet) reading(opts ...kafka.Option) newOrders {
	return in.readingTopics([]string{in.topic}, opts...)
}

func (in *inlet) readingTopics(topics []string, opts ...kafka.Option) newOrders {
	opts = append([]kafka.Option{kafka.DiscoverEvery(50 * time.Millisecond)}, opts...)
	return func(t *shipping.OrdersTask) (topo.Spout, error) {
		return kafka.JSON(t.Task, t.Out.Order, in.client, topics, opts...)
	}
}

// A job is one run, which collects the ids of its orders.
type job struct {
	in     *inlet
	orders newOrders
	cancel context.CancelFunc
	done   chan struct{}
	err    error

	mu  sync.Mutex
	ids []int64
}

func (j *job) NewOrders(t *shipping.OrdersTask) (topo.Spout, error) { return j.orders(t) }

func (j *job) NewShip(*shipping.ShipTask) (shipping.ShipBolt, error) {
	return shipping.ShipFunc(func(_ context.Context, o shipping.Order) error {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.ids = append(j.ids, o.ID)
		return nil
	}), nil
}

func (in *inlet) start(orders newOrders, opts ...topo.Option) *job {
	ctx, cancel := context.WithCancel(context.Background())
	j := &job{in: in, orders: orders, cancel: cancel, done: make(chan struct{})}
	opts = append(slices.Clip(opts), topo.Logger(slog.New(slog.NewTextHandler(io.MultiWriter(in.log, in.Output()), nil))))
	go func() {
		defer close(j.done)
		j.err = shipping.NewShipping(j).Run(ctx, opts...)
	}()
	in.Cleanup(func() {
		cancel()
		<-j.done
	})
	return j
}

func (j *job) sorted() []int64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Sorted(slices.Values(j.ids))
}

func (j *job) hasEnded() bool {
	select {
	case <-j.done:
		return true
	default:
		return false
	}
}

func (j *job) wait() error {
	j.in.Helper()
	j.in.await("the run's end", j.hasEnded)
	return j.err
}

func (j *job) stop() {
	j.in.Helper()
	j.cancel()
	j.in.must(j.wait())
}

// gets waits for the job to have just these orders.
func (j *job) gets(want ...[]int64) {
	j.in.Helper()
	all := slices.Concat(want...)
	j.in.await("the orders", func() bool { return j.hasEnded() || len(j.sorted()) >= len(all) })
	if got := j.sorted(); !slices.Equal(got, all) {
		j.cancel()
		j.in.Fatalf("got %d orders, want %d: %.200s; the run's error is %v", len(got), len(all), fmt.Sprint(got), j.wait())
	}
}

// yields waits for the job to end well, with just these orders.
func (j *job) yields(want ...[]int64) {
	j.in.Helper()
	j.in.must(j.wait())
	j.gets(want...)
}

func (j *job) fails(phrases ...string) {
	j.in.Helper()
	j.in.refused(j.wait(), phrases...)
}

// catchUp starts a run from the inlet's checkpoints, which ends once it is caught up.
func (in *inlet) catchUp(opts ...kafka.Option) *job {
	return in.start(in.reading(opts...), in.checkpoints, topo.UntilCaughtUp())
}

// inTransaction sends records and leaves their transaction open, for end to commit or abort.
func (in *inlet) inTransaction(producer *kgo.Client, records ...*kgo.Record) (end func(kgo.TransactionEndTry)) {
	in.Helper()
	in.must(producer.BeginTransaction())
	in.send(producer, records...)
	return func(how kgo.TransactionEndTry) {
		in.Helper()
		in.must(producer.EndTransaction(in.Context(), how))
	}
}

func (in *inlet) newTransactionalProducer() *kgo.Client {
	return in.newProducer(kgo.TransactionalID(kafkatest.Name(in.T)))
}

// awaitMarkers waits until no transaction is open, since markers are written after their commit has returned.
func (in *inlet) awaitMarkers() {
	in.Helper()
	in.await("transaction markers", func() bool {
		stable, err := in.admin.ListCommittedOffsets(in.Context(), in.topic)
		in.must(err)
		ends, err := in.admin.ListEndOffsets(in.Context(), in.topic)
		in.must(err)
		return maps.EqualFunc(stable[in.topic], ends[in.topic], func(a, b kadm.ListedOffset) bool { return a.Offset == b.Offset })
	})
}

func (in *inlet) commit(group string, partition int32, offset int64) {
	in.Helper()
	var offsets kadm.Offsets
	offsets.AddOffset(in.topic, partition, offset, -1)
	in.must(in.admin.CommitAllOffsets(in.Context(), group, offsets))
}

// committed returns a group's offset, or -1.
func (in *inlet) committed(group string, partition int32) int64 {
	in.Helper()
	offsets, err := in.admin.FetchOffsets(in.Context(), group)
	if offset, ok := offsets.Lookup(in.topic, partition); ok {
		return offset.At
	} else if !errors.Is(err, kerr.GroupIDNotFound) {
		in.must(err)
	}
	return -1
}

// backlogs returns those of the splits, by id.
func backlogs(monitor *topo.Monitor) map[string]int64 {
	byID := map[string]int64{}
	for _, split := range monitor.Stats().Splits {
		byID[split.ID] = split.Backlog.Messages
	}
	return byID
}
