package kafka

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"

	"github.com/topoc-dev/topoc/internal/testservers/kafkatest"
	"github.com/topoc-dev/topoc/internal/testservers/natstest"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/shipping"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// relayed sends the outlet's sinks through a relay.
func (o *outlet) relayed() *natstest.Relay {
	relay := natstest.Proxy(o, o.broker.Addr())
	o.client = append(o.client, kgo.RetryBackoffFn(func(int) time.Duration { return 20 * time.Millisecond }), kgo.RequestRetries(2),
		kgo.Dialer(func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, relay.Addr())
		}))
	return relay
}

func (o *outlet) awaitRecords(count int) {
	o.Helper()
	o.await(fmt.Sprint(count, " records"), func() bool {
		records, _ := o.committed(o.topic)
		return len(records) >= count
	})
}

func (o *outlet) awaitWarning(words string) {
	o.Helper()
	o.await("a warning", func() bool { return o.log.Has(words) })
}

func TestASinkWaitsForABrokerAtTheStart(t *testing.T) {
	t.Parallel()
	o := newOutlet(t, 1)
	relay := o.relayed()
	relay.Cut()
	wait := o.start(sinkJob{orders: queued(numberedOrders(1, 3)...), newSink: o.jsonSink()})
	o.awaitWarning("the Kafka broker is unreachable")
	relay.Restore()
	o.must(wait())
	o.holds(3)
}

func TestAnOutageKeepsTheOrderOfAKey(t *testing.T) {
	eachGuarantee(t, 3, func(o *outlet) {
		o.client = append(o.client, kgo.ProducerBatchMaxBytes(2000), kgo.RecordRetries(1), kgo.RecordDeliveryTimeout(time.Second))
		relay := o.relayed()
		const each = 3 * slabRecords
		orders := make(chan shipping.Order, 3*each)
		send := func(first int64) {
			for id := first; id < first+each; id++ {
				orders <- shipping.Order{ID: id, Town: fmt.Sprint(id % 7)}
			}
		}
		wait := o.start(sinkJob{orders: orders, newSink: o.jsonSink(keyedByTown)}, topo.Checkpoints(o.TempDir(), 20*time.Millisecond))
		send(1)
		o.awaitRecords(each)
		before := o.end()
		relay.DropReplies()
		send(each + 1)
		o.await("a write whose answer is lost", func() bool { return o.end() > before || o.log.Has("tries again") })
		relay.Cut()
		send(2*each + 1)
		o.awaitWarning("the Kafka broker is unreachable")
		relay.Restore()
		close(orders)
		o.must(wait())
		o.holds(3 * each)
		last := map[string]int64{}
		for _, order := range o.orders(o.settled(o.topic)) {
			if order.ID < last[order.Town] {
				o.Fatalf("order %d came after %d", order.ID, last[order.Town])
			}
			last[order.Town] = order.ID
		}
	})
}

// end is the sum of the topic's end offsets.
func (o *outlet) end() (sum int64) {
	offsets, err := o.admin().ListEndOffsets(o.Context(), o.topic)
	o.must(err)
	offsets.Each(func(offset kadm.ListedOffset) { sum += offset.Offset })
	return sum
}

func TestAnAbortEndsASinkWhoseBrokerIsDown(t *testing.T) {
	eachGuarantee(t, 1, func(o *outlet) {
		relay := o.relayed()
		orders := make(chan shipping.Order, 2)
		ctx, stop := context.WithCancel(o.Context())
		defer stop()
		wait := o.start(sinkJob{orders: orders, newSink: o.jsonSink(), ctx: ctx},
			topo.Checkpoints(o.TempDir(), 20*time.Millisecond), topo.DrainTimeout(10*time.Millisecond))
		orders <- shipping.Order{ID: 1}
		o.awaitRecords(1)
		relay.Cut()
		orders <- shipping.Order{ID: 2}
		o.awaitWarning("the Kafka broker is unreachable")
		stop()
		o.refused(wait(), "drain")
	})
}

func TestAProducersMemoryIsBounded(t *testing.T) {
	t.Parallel()
	o := newOutlet(t, 1)
	relay := o.relayed()
	to := &destination{log: o.logger(), topic: o.topic}
	o.must(to.open(t.Context(), append(o.client, kgo.MaxBufferedRecords(1<<30))))
	defer to.close()
	p, err := to.newProducer(nil)
	o.must(err)
	defer p.close()
	relay.Cut()
	const most = mostSlabs * slabRecords
	var sent atomic.Int64
	ended := make(chan error, 1)
	go func() {
		for _, order := range numberedOrders(1, most+2*slabRecords) {
			if p.send(&kgo.Record{Topic: o.topic, Value: fmt.Appendf(nil, `{"id":%d}`, order.ID)}) == nil {
				sent.Add(1)
			}
		}
		ended <- p.flush()
	}()
	o.awaitWarning("unreachable")
	o.await("a full buffer", func() bool { return sent.Load() >= most })
	if sent.Load() != most {
		t.Errorf("%d records are buffered", sent.Load())
	}
	relay.Restore()
	o.must(<-ended)
	o.holds(most + 2*slabRecords) // the last in slabs that were used before
}

func TestASinkSaysWhyItCannotStart(t *testing.T) {
	t.Parallel()
	o := newOutlet(t, 1)
	secure := httptest.NewUnstartedServer(nil)
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer secure.Close()
	plaintext, loginPort := kgo.SeedBrokers(o.broker.Addr()), kgo.SeedBrokers(o.broker.SASLAddr())
	for _, c := range []struct {
		words  string
		client []kgo.Opt
	}{
		{"refused the login", []kgo.Opt{loginPort, kgo.SASL(plain.Auth{User: kafkatest.User, Pass: "wrong"}.AsMechanism())}},
		{"refused a client with no login", []kgo.Opt{loginPort}},
		{"may expect none at this address", []kgo.Opt{plaintext, kgo.SASL(plain.Auth{User: kafkatest.User, Pass: kafkatest.Password}.AsMechanism())}},
		{"do not agree on TLS", []kgo.Opt{plaintext, kgo.DialTLS()}},
		{"failed to verify certificate", []kgo.Opt{kgo.SeedBrokers(secure.Listener.Addr().String()), kgo.DialTLSConfig(new(tls.Config))}},
	} {
		o.client = c.client
		o.refused(o.write(o.jsonSink()), c.words)
	}
	o.client, o.topic = o.broker.Options(), kafkatest.Name(t)
	o.refused(o.write(o.jsonSink()), fmt.Sprintf("the topic %q does not exist", o.topic))
}

func TestADeletedTopicEndsTheRun(t *testing.T) {
	eachGuarantee(t, 1, func(o *outlet) {
		o.client = append(o.client, kgo.MetadataMinAge(10*time.Millisecond), kgo.RetryBackoffFn(func(int) time.Duration { return 10 * time.Millisecond }))
		orders := make(chan shipping.Order, 1)
		wait := o.start(sinkJob{orders: orders, newSink: o.jsonSink(), onError: func(error) error { return nil }})
		orders <- shipping.Order{ID: 1}
		o.awaitRecords(1)
		_, err := o.admin().DeleteTopic(o.Context(), o.topic)
		o.must(err)
		go func() {
			for {
				select {
				case orders <- shipping.Order{}:
					time.Sleep(10 * time.Millisecond)
				case <-o.Context().Done():
					return
				}
			}
		}()
		o.refused(wait(), fmt.Sprintf("the topic %q ", o.topic), "UNKNOWN_TOPIC")
	})
}

// grant returns once the broker has the ACL.
func (o *outlet) grant(acl *kadm.ACLBuilder, operations ...kadm.ACLOperation) {
	acl.Allow("User:" + kafkatest.Limited).AllowHosts("*").Operations(operations...)
	created, err := o.admin().CreateACLs(o.Context(), acl)
	o.must(err)
	o.Cleanup(func() { _, _ = o.admin().DeleteACLs(context.Background(), acl) })
	o.await("the ACL", func() bool {
		found, err := o.admin().DescribeACLs(o.Context(), acl)
		o.must(err)
		count := 0
		for _, result := range found {
			count += len(result.Described)
		}
		return count == len(created)
	})
}

func TestTheDocumentedPermissionsAreNeededAndEnough(t *testing.T) {
	t.Parallel()
	o := newOutlet(t, 1, "max.message.bytes=1000")
	o.client = []kgo.Opt{kgo.SeedBrokers(o.broker.SASLAddr()), kgo.SASL(plain.Auth{User: kafkatest.Limited, Pass: kafkatest.Password}.AsMechanism())}
	onTopic := func(name string) *kadm.ACLBuilder {
		return kadm.NewACLs().Topics(name).ResourcePatternType(kadm.ACLPatternLiteral)
	}
	o.refused(o.write(o.jsonSink()), "lacks a permission", o.topic)
	o.grant(onTopic(o.topic), kadm.OpDescribe)
	o.refused(o.write(o.jsonSink()), "lacks a permission", "needs Write")
	o.grant(onTopic(o.topic), kadm.OpWrite)
	o.must(o.write(o.jsonSink(), shipping.Order{ID: 1}))
	o.refused(o.write(o.jsonSink(), incompressible(9, 2000)), "too large", "DescribeConfigs")
	o.grant(onTopic(o.topic), kadm.OpDescribeConfigs)
	o.refused(errors.Join(o.rejections(o.jsonSink(), incompressible(9, 2000))...), "too large")

	o.inTransactions()
	o.refused(o.write(o.jsonSink()), "lacks a permission", o.commitTopic)
	o.grant(onTopic(o.commitTopic), kadm.OpWrite)
	o.refused(o.write(o.jsonSink()), "lacks a permission", "could not be made")
	o.grant(onTopic(o.commitTopic), kadm.OpCreate)
	o.refused(o.write(o.jsonSink()), "lacks a permission", "DescribeConfigs")
	o.grant(onTopic(o.commitTopic), kadm.OpDescribeConfigs)
	o.refused(o.write(o.jsonSink()), "lacks a permission (ACL) on the transactional id", o.commitTopic+"-")
	o.grant(kadm.NewACLs().TransactionalIDs(o.commitTopic+"-").ResourcePatternType(kadm.ACLPatternPrefixed), kadm.OpWrite)
	o.refused(o.write(o.jsonSink()), "lacks a permission", "Read")
	o.grant(onTopic(o.commitTopic), kadm.OpRead)
	o.must(o.write(o.jsonSink(), shipping.Order{ID: 2}))
	o.holds(2)
}
