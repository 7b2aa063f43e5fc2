package kafka_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topoc-dev/topoc/internal/testservers/kafkatest"
	"github.com/topoc-dev/topoc/runtime/connect/kafka"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/shipping"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func (in *inlet) readingRecords(emit func(*shipping.OrdersTask, *kgo.Record) error, opts ...kafka.Option) newOrders {
	return func(t *shipping.OrdersTask) (topo.Spout, error) {
		return kafka.Records(t.Task, in.client, []string{in.topic}, func(r *kgo.Record) error { return emit(t, r) }, opts...)
	}
}

func TestJSONSkipsTombstonesAndAllowsWhiteSpaceAndAByteOrderMark(t *testing.T) {
	in := newInlet(t, 1)
	in.send(in.producer, valued(0, "\ufeff"+orderJSON(1)+"\n", " "+orderJSON(2)+"\r\n", `{"other":[], "id":3}`)...)
	in.send(in.producer, &kgo.Record{Key: []byte("deleted")})
	in.start(in.reading(kafka.UntilEnd(), kafka.Optional("town"))).yields(ids(1, 3))
	in.start(in.reading(kafka.UntilEnd())).fails("offset 2", "kafka.Optional")
}

func TestBinaryReadsTheGeneratedFormat(t *testing.T) {
	in := newInlet(t, 1)
	value, err := shipping.Order{ID: 7, Town: "Ghent"}.AppendBinary(nil)
	in.must(err)
	in.send(in.producer, &kgo.Record{Value: value}, &kgo.Record{})
	in.start(func(t *shipping.OrdersTask) (topo.Spout, error) {
		return kafka.Binary(t.Task, t.Out.Order, in.client, []string{in.topic}, kafka.UntilEnd())
	}).yields(ids(7, 7))
}

func TestRecordsGivesAllOfARecord(t *testing.T) {
	in := newInlet(t, 2)
	in.fill(1, 1, 1)
	in.send(in.producer, &kgo.Record{
		Partition: 1, Key: []byte("k"), Timestamp: time.UnixMilli(1e12), Headers: []kgo.RecordHeader{{Key: "h", Value: []byte("v")}},
	})
	var last *kgo.Record
	in.start(in.readingRecords(func(_ *shipping.OrdersTask, r *kgo.Record) error {
		last = r
		return nil
	}, kafka.UntilEnd())).yields()
	got := fmt.Sprintf("%s %d %d %s %t %s %d", last.Topic, last.Partition, last.Offset, last.Key, last.Value == nil, last.Headers, last.Timestamp.UnixMilli())
	if want := in.topic + " 1 1 k true [{h v}] 1000000000000"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestABadRecordEndsTheRunUntilAHandlerTakesIt(t *testing.T) {
	in := newInlet(t, 2)
	in.fill(1, 1, 2)
	in.catchUp().yields(ids(1, 2))
	in.send(in.producer, valued(1, `{"id":`, "", orderJSON(3))...)
	failed := in.catchUp()
	failed.fails(fmt.Sprintf("offset 2 of partition 1 of topic %q", in.topic), "kafka.OnBadRecord")
	if _, ok := errors.AsType[kafka.BadRecord](failed.err); !ok {
		t.Errorf("%v is no BadRecord", failed.err)
	}
	in.catchUp(kafka.OnBadRecord(func(kafka.BadRecord) error { return errors.New("no room") })).fails("offset 2", "no room")

	var taken []int64
	in.catchUp(kafka.OnBadRecord(func(b kafka.BadRecord) error {
		taken = append(taken, b.Offset)
		return nil
	})).yields(ids(3, 3))
	if fmt.Sprint(taken) != "[2 3]" {
		t.Errorf("the handler took the offsets %v, want 2 and 3", taken)
	}
}

func TestWhatKafkasJavaProducerWrites(t *testing.T) {
	if testing.Short() {
		t.Skip("starts a JVM")
	}
	in := newInlet(t, 3)
	if output, err := kafkatest.Java(t, "testdata/Produce.java", in.broker.Addr(), in.topic).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	in.awaitMarkers()
	in.start(in.reading(kafka.UntilEnd())).yields(ids(1, 700))
}

func TestOnlyCommittedRecordsAreRead(t *testing.T) {
	in := newInlet(t, 1)
	a, b := in.newTransactionalProducer(), in.newTransactionalProducer()
	endA := in.inTransaction(a, orders(0, 101, 103)...)
	endB := in.inTransaction(b, orders(0, 1, 2)...)
	in.fill(0, 3, 3)
	in.send(a, orders(0, 104, 105)...)
	endA(kgo.TryAbort)
	endB(kgo.TryCommit)
	in.inTransaction(a, orders(0, 4, 5)...)(kgo.TryCommit)
	in.inTransaction(a, orders(0, 106, 107)...)(kgo.TryAbort) // at the very end
	in.awaitMarkers()

	in.start(in.reading(kafka.UntilEnd())).yields(ids(1, 5))
	group, monitor := kafkatest.Name(t), new(topo.Monitor)
	following := in.start(in.reading(kafka.Group(group)), topo.Watch(monitor))
	following.gets(ids(1, 5))
	in.await("the last marker to be passed", func() bool {
		backlog, isShown := backlogs(monitor)[in.topic+"/0"]
		return isShown && backlog == 0 && in.committed(group, 0) == 12+4
	})
	in.client = append(in.client, kgo.FetchMaxPartitionBytes(1), kgo.FetchIsolationLevel(kgo.ReadUncommitted()), kgo.KeepControlRecords())
	in.catchUp().yields(ids(1, 5))
}

func TestAnOpenTransactionHoldsBackWhatFollowsIt(t *testing.T) {
	in := newInlet(t, 1)
	in.fill(0, 1, 2)
	end := in.inTransaction(in.newTransactionalProducer(), orders(0, 3, 4)...)
	in.fill(0, 5, 6)
	in.start(in.reading(kafka.UntilEnd())).yields(ids(1, 2))
	in.catchUp().yields(ids(1, 2))
	following := in.start(in.reading(), in.checkpoints)
	end(kgo.TryCommit)
	following.gets(ids(3, 6))
}

func TestCompactionLeavesGapsThatAreNoLoss(t *testing.T) {
	in := newInlet(t, 1, "cleanup.policy=compact", "segment.ms=50", "min.cleanable.dirty.ratio=0", "delete.retention.ms=0")
	keyed := func(first, last int64) []*kgo.Record {
		records := orders(0, first, last)
		for i, r := range records {
			r.Key = fmt.Append(nil, (first+int64(i))%10)
		}
		return records
	}
	in.send(in.producer, keyed(1, 5)...)
	in.catchUp().yields(ids(1, 5))
	in.send(in.producer, keyed(6, 100)...)
	in.await("compaction", func() bool {
		time.Sleep(100 * time.Millisecond)
		in.send(in.producer, &kgo.Record{Key: []byte("rolls the segment")})
		j := in.start(in.reading(kafka.UntilEnd()))
		in.must(j.wait())
		return len(j.sorted()) == 10
	})
	in.catchUp().yields(ids(91, 100))
}

func TestRecordsOverTheFetchLimitsAreRead(t *testing.T) {
	const partitions = 3
	in := newInlet(t, partitions)
	random := rand.New(rand.NewPCG(1, 1))
	for _, id := range ids(1, 12) {
		var town strings.Builder
		for range 5000 {
			fmt.Fprintf(&town, "%x", random.Uint64())
		}
		in.send(in.producer, valued(int32(id%partitions), fmt.Sprintf(`{"id":%d,"town":%q}`, id, town.String()))...)
	}
	in.client = append(in.client, kgo.FetchMaxBytes(1000))
	in.start(in.reading(kafka.UntilEnd())).yields(ids(1, 12))
	in.catchUp().yields(ids(1, 12))
}

func TestABatchOverTheLimitOfDecompressionIsNamed(t *testing.T) {
	in := newInlet(t, 1)
	in.send(in.producer, valued(0, strings.Repeat(" ", 10_000)+orderJSON(1))...)
	in.client = append(in.client, kgo.MaxDecompressBatchBytes(1000))
	in.catchUp().fails("offset 0 of partition 0", "kgo.MaxDecompressBatchBytes")
}
