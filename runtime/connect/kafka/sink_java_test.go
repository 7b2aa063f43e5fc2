package kafka

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topoc-dev/topoc/internal/testservers/kafkatest"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/shipping"
)

// Java reads what both kinds of sink have written after an aborted transaction, and
// writes it to a topic with as many partitions.
func TestJavaAgreesWithTheSinks(t *testing.T) {
	if testing.Short() {
		t.Skip("-short leaves out the tests that start Java")
	}
	t.Parallel()
	const partitions, count = 7, 80
	o := newOutlet(t, partitions).inTransactions()
	if o.refusesUncommitted(&kgo.Record{Topic: o.topic, Value: []byte("aborted")}) {
		t.Fatal("the record to abort was refused")
	}
	key := func(order shipping.Order) []byte {
		if order.ID%10 == 0 {
			return nil
		}
		return []byte(strings.Repeat(fmt.Sprint("é\xff", order.ID), 9))[:order.ID%20-1] // some are empty
	}
	start := time.Now().Add(-time.Hour).UnixMilli()
	opts := []orderOption{
		Key(key), Timestamp(func(order shipping.Order) time.Time { return time.UnixMilli(start - order.ID) }),
		Headers(func(order shipping.Order) []kgo.RecordHeader {
			return []kgo.RecordHeader{{Key: "id", Value: []byte{byte(order.ID)}}, {Key: "none"}, {Key: "id", Value: []byte{}}}
		}),
	}
	orders := numberedOrders(1, count)
	o.must(o.write(o.jsonSink(opts...), orders[:count/2]...))
	o.exactlyOnce = false
	o.must(o.write(o.jsonSink(opts...), orders[count/2:]...))
	ours := o.settled(o.topic)

	copyTopic := o.broker.Topic(t, partitions)
	output, err := kafkatest.Java(t, "testdata/SinkPeer.java", o.broker.Addr(), o.topic, copyTopic).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	var want []string
	for _, order := range orders {
		hexKey := "null"
		if key(order) != nil {
			hexKey = fmt.Sprintf("%x", key(order))
		}
		value := fmt.Sprintf(`{"id":%d,"town":""}`, order.ID)
		want = append(want, fmt.Sprintf("record %s %x %d id=%02x none=null id=\n", hexKey, value, start-order.ID, order.ID))
	}
	got := slices.DeleteFunc(slices.Sorted(strings.Lines(string(output))), func(line string) bool { return !strings.HasPrefix(line, "record ") })
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Errorf("Java read\n%s\nand not\n%s", got, want)
	}

	javas := map[string]int32{}
	for _, r := range o.settled(copyTopic) {
		javas[string(r.Value)] = r.Partition
	}
	for _, r := range ours {
		if partition, ok := javas[string(r.Value)]; !ok || r.Key != nil && partition != r.Partition {
			t.Errorf("the key %q is in partition %d, and Java's in %d", r.Key, r.Partition, partition)
		}
	}
}
