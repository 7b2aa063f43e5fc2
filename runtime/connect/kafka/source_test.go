package kafka_test

import (
	"context"
	"errors"
	"net"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"

	"github.com/topoc-dev/topoc/internal/testservers/kafkatest"
	"github.com/topoc-dev/topoc/runtime/connect/kafka"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/logtest"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/shipping"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func TestWrongOptionsAreRefusedWithoutDialing(t *testing.T) {
	t.Parallel()
	noDial := kgo.Dialer(func(ctx context.Context, _, _ string) (net.Conn, error) {
		if ctx.Err() == nil {
			t.Error("the client has dialed")
		}
		return nil, errors.New("no dialing")
	})
	topics := []string{"orders"}
	for _, c := range []struct {
		client kgo.Opt
		topics []string
		option kafka.Option
		says   string
	}{
		{client: kgo.ConsumerGroup("g"), topics: topics, says: "use kafka.Group"},
		{client: kgo.ConsumeTopics("t"), topics: topics, says: "kgo.ConsumeTopics"},
		{client: kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{"t": {0: kgo.NewOffset()}}), topics: topics, says: "kgo.ConsumePartitions"},
		{client: kgo.ConsumeRegex(), topics: topics, says: "kafka.Pattern"},
		{client: kgo.ConsumeResetOffset(kgo.NewOffset().AtEnd()), topics: topics, says: "kafka.StartAtLatest"},
		{client: kgo.SeedBrokers(), topics: topics, says: "no seed brokers"},
		{says: "there is no topic"},
		{topics: []string{""}, says: "name is empty"},
		{option: kafka.Pattern("("), says: "kafka.Pattern: error parsing"},
		{topics: topics, option: kafka.Group(""), says: "kafka.Group needs a name"},
		{topics: topics, option: kafka.StartAtGroup(""), says: "kafka.StartAtGroup needs a name"},
		{topics: topics, option: kafka.DiscoverEvery(0), says: "positive"},
	} {
		in := &inlet{T: t, client: []kgo.Opt{noDial}, log: new(logtest.Log)}
		if c.client != nil {
			in.client = append(in.client, c.client)
		}
		in.start(in.readingTopics(c.topics, c.option)).fails(c.says)
	}
}

func TestAMissingTopicRefusesTheStart(t *testing.T) {
	in := newInlet(t, 1)
	in.start(in.readingTopics([]string{in.topic, in.topic + "-x"})).fails(`"` + in.topic + `-x" does not exist`)
	in.start(in.readingTopics([]string{"no spaces"})).fails(`"no spaces" is not a valid name`)
}

func (in *inlet) logIn(user, password string) {
	in.client = []kgo.Opt{kgo.SeedBrokers(in.broker.SASLAddr()), kgo.SASL(plain.Auth{User: user, Pass: password}.AsMechanism())}
}

func TestARefusedLoginEndsTheRun(t *testing.T) {
	in := newInlet(t, 1)
	in.logIn(kafkatest.User, "wrong")
	in.catchUp().fails("refused the login")
	in.client = []kgo.Opt{kgo.SeedBrokers(in.broker.SASLAddr())}
	in.catchUp().fails("kgo.SASL")
}

func TestTheDocumentedPermissionsAreNeededAndEnough(t *testing.T) {
	in, group := newInlet(t, 1), kafkatest.Name(t)
	in.fill(0, 1, 3)
	in.logIn(kafkatest.Limited, kafkatest.Password)
	allow := func(acl *kadm.ACLBuilder, operation kadm.ACLOperation) {
		acl.Allow("User:" + kafkatest.Limited).AllowHosts("*").Operations(operation).ResourcePatternType(kadm.ACLPatternLiteral)
		_, err := in.admin.CreateACLs(t.Context(), acl)
		in.must(err)
		in.await("the ACL", func() bool {
			found, err := in.admin.DescribeACLs(t.Context(), acl)
			return err == nil && len(found[0].Described) > 0
		})
	}
	in.catchUp().fails("lacks a permission", in.topic)
	allow(kadm.NewACLs().Topics(in.topic), kadm.OpDescribe)
	in.catchUp().fails("lacks a permission", in.topic)
	allow(kadm.NewACLs().Topics(in.topic), kadm.OpRead)
	in.catchUp().yields(ids(1, 3))

	in.start(in.reading(kafka.StartAtGroup(group))).fails("lacks a permission", group)
	in.start(in.reading(kafka.Group(group))).fails("lacks a permission", group)
	allow(kadm.NewACLs().Groups(group), kadm.OpRead)
	in.start(in.readingTopics(nil, kafka.Pattern(in.topic), kafka.Group(group), kafka.StartAtGroup(group), kafka.UntilEnd())).yields(ids(1, 3))
	in.hasCommitted(group, 3)
}

func TestAnUnreachableBrokerIsWaitedFor(t *testing.T) {
	in := newInlet(t, 1)
	in.fill(0, 1, 3)
	isUp := in.refuseConnections()
	j := in.catchUp()
	in.awaitLog("the Kafka broker is unreachable")
	in.awaitLog("connection refused")
	isUp.Store(true)
	j.yields(ids(1, 3))
}

func TestACutConnectionLosesNothingAndHoldsUpNoCheckpoint(t *testing.T) {
	in, group := newInlet(t, 2), kafkatest.Name(t)
	relay := in.throughRelay()
	in.fill(0, 1, 3)
	var checkpoints atomic.Int64
	j := in.start(func(t *shipping.OrdersTask) (topo.Spout, error) {
		t.OnCommit(func(context.Context, uint64) error {
			checkpoints.Add(1)
			return nil
		})
		return in.reading(kafka.Group(group))(t)
	}, in.checkpoints)
	j.gets(ids(1, 3))
	relay.Cut()
	in.fill(0, 4, 5)
	in.fill(1, 6, 7)
	in.awaitLog("unreachable")
	before := checkpoints.Load()
	in.await("checkpoints", func() bool { return checkpoints.Load() > before+2 })
	relay.Restore()
	j.gets(ids(1, 7))
	in.await("the commit", func() bool { return in.committed(group, 0) == 5 })
	relay.Cut()
	j.stop()
}
