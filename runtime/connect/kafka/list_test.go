package kafka_test

import (
	"context"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/internal/testservers/kafkatest"
	"github.com/topoc-dev/topoc/runtime/connect/kafka"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/shipping"
	"github.com/topoc-dev/topoc/runtime/topo"
)

var idleSpout = topo.SpoutFunc(func(context.Context) error { return topo.ErrIdle })

func (in *inlet) fillTopic(topic string, first, last int64) {
	records := orders(0, first, last)
	for _, r := range records {
		r.Topic = topic
	}
	in.send(in.producer, records...)
}

func TestTheLatestIsOnlyForTheFirstStart(t *testing.T) {
	in := newInlet(t, 2)
	in.fill(0, 101, 103)
	in.catchUp(kafka.StartAtLatest()).yields()
	in.fill(0, 1, 2)
	in.growTo(3)
	in.fill(2, 3, 4)
	in.catchUp(kafka.StartAtLatest()).yields(ids(1, 4))
}

func TestTheLatestIsCheckpointedAtOnce(t *testing.T) {
	in := newInlet(t, 1)
	in.fill(0, 101, 103)
	group := kafkatest.Name(t)
	in.start(in.reading(kafka.StartAtLatest(), kafka.Group(group)), topo.Checkpoints(t.TempDir(), time.Hour))
	in.await("a checkpoint's offsets", func() bool { return in.committed(group, 0) == 3 })
}

func TestAStartAtATime(t *testing.T) {
	in := newInlet(t, 2, "retention.ms=-1")
	at := func(id int64) time.Time { return time.UnixMilli(1e12 + id) }
	records := append(orders(1, 1, 2), orders(0, 3, 8)...)
	for i, r := range records {
		r.Timestamp = at(int64(i + 1))
	}
	in.send(in.producer, records...)
	in.start(in.reading(kafka.StartAt(at(5)), kafka.UntilEnd())).yields(ids(5, 8))
	in.start(in.reading(kafka.StartAt(at(5).Add(time.Microsecond)), kafka.UntilEnd())).yields(ids(6, 8))
	in.start(in.reading(kafka.StartAt(time.Time{}), kafka.UntilEnd())).yields(ids(1, 8))
	in.catchUp(kafka.StartAt(at(99))).yields()
	in.fill(1, 9, 9)
	in.catchUp(kafka.StartAt(at(99))).yields(ids(9, 9))
}

func TestAStartAtAGroup(t *testing.T) {
	in, group := newInlet(t, 2), kafkatest.Name(t)
	in.fill(0, 1, 5)
	in.fill(1, 6, 7)
	in.start(in.reading(kafka.StartAtGroup(group), kafka.UntilEnd())).yields(ids(1, 7))
	in.commit(group, 0, 3)
	in.catchUp(kafka.StartAtGroup(group)).yields(ids(4, 7))
	in.commit(group, 0, 0)
	in.catchUp(kafka.StartAtGroup(group)).yields()
}

func TestUntilEndKeepsTheEndOfTheFirstStart(t *testing.T) {
	in := newInlet(t, 2)
	in.fill(0, 1, 3)
	// This run has stored the end, and stops before its first record.
	group := kafkatest.Name(t)
	first := in.start(func(t *shipping.OrdersTask) (topo.Spout, error) {
		_, err := in.reading(kafka.UntilEnd(), kafka.Group(group))(t)
		return idleSpout, err
	}, in.checkpoints)
	in.await("a checkpoint", func() bool { return in.committed(group, 0) == 0 })
	first.stop()

	in.fill(0, 101, 102)
	in.growTo(3)
	in.fill(1, 103, 103)
	in.fill(2, 104, 104)
	in.catchUp().fails("kafka.UntilEnd was added or removed")
	in.start(in.readingTopics([]string{in.topic, "other"}, kafka.UntilEnd()), in.checkpoints).fails(`"other" was added`)
	in.start(in.reading(kafka.UntilEnd()), in.checkpoints, topo.Parallelism("orders", 3)).yields(ids(1, 3))
}

func TestARunThatNeverListedIsNoFirstStart(t *testing.T) {
	in := newInlet(t, 1)
	in.fill(0, 101, 102)
	isUp := in.refuseConnections()
	unanswered := in.start(in.reading(kafka.StartAtLatest()), in.checkpoints)
	in.awaitLog("unreachable")
	unanswered.stop()
	isUp.Store(true)
	in.catchUp(kafka.StartAtLatest()).yields()
}

func TestAPatternFindsNewTopics(t *testing.T) {
	in := newInlet(t, 1)
	in.fill(0, 101, 101)
	j := in.start(in.readingTopics(nil, kafka.Pattern(in.topic+`-(a|ab)`), kafka.StartAtLatest()), topo.Parallelism("orders", 2))
	in.awaitLog("matches the pattern yet")
	for i, suffix := range []string{"-abc", "-a", "-ab"} {
		in.create(in.topic+suffix, 1)
		in.fillTopic(in.topic+suffix, int64(i), int64(i))
	}
	j.gets(ids(1, 2))
	in.start(in.readingTopics(nil, kafka.Pattern(in.topic+"-z"), kafka.UntilEnd())).fails("no topic", "kafka.Pattern")
	in.start(in.readingTopics(nil, kafka.Pattern("__consumer_offsets"), kafka.UntilEnd())).fails("no topic")
}

func TestTheTopicsMayChangeBetweenRuns(t *testing.T) {
	in := newInlet(t, 1)
	other := in.broker.Topic(t, 1)
	catchUp := func(topics ...string) *job {
		return in.start(in.readingTopics(topics), in.checkpoints, topo.UntilCaughtUp())
	}
	in.fill(0, 1, 2)
	in.fillTopic(other, 3, 4)
	catchUp(in.topic, in.topic).yields(ids(1, 2))
	in.fill(0, 5, 6)
	catchUp(other).yields(ids(3, 4))
	catchUp(other, in.topic).yields(ids(5, 6))
}
