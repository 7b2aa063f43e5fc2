package kafka_test

import (
	"errors"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topoc-dev/topoc/internal/testservers/kafkatest"
	"github.com/topoc-dev/topoc/runtime/connect/kafka"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func (in *inlet) hasCommitted(group string, want ...int64) {
	in.Helper()
	for partition, offset := range want {
		if got := in.committed(group, int32(partition)); got != offset {
			in.Errorf("the group has offset %d for partition %d, want %d", got, partition, offset)
		}
	}
}

func TestAGroupGetsOnlyWhatACheckpointHolds(t *testing.T) {
	in, group := newInlet(t, 3), kafkatest.Name(t)
	in.fill(0, 1, 3)
	in.fill(1, 4, 5)
	j := in.start(in.reading(kafka.Group(group)), topo.Checkpoints(t.TempDir(), time.Hour), topo.Parallelism("orders", 2))
	j.gets(ids(1, 5))
	// By the time that this job has committed, the first would have.
	witness := kafkatest.Name(t)
	in.start(in.reading(kafka.Group(witness)), in.checkpoints)
	in.await("a commit while running", func() bool { return in.committed(witness, 0) == 3 })
	in.hasCommitted(group, -1, -1, -1)
	j.stop()
	in.hasCommitted(group, 3, 2, 0)
}

func TestAJobWithoutCheckpointsCanResumeFromItsGroup(t *testing.T) {
	in, group := newInlet(t, 2), kafkatest.Name(t)
	resuming := in.reading(kafka.Group(group), kafka.StartAtGroup(group), kafka.UntilEnd())
	in.fill(0, 1, 3)
	in.start(resuming).yields(ids(1, 3))
	in.hasCommitted(group, 3, 0)
	in.fill(1, 4, 5)
	in.start(resuming).yields(ids(4, 5))

	in.send(in.producer, valued(0, "bad")...)
	in.start(resuming).fails("offset 3")
	in.hasCommitted(group, 3, 2)
}

func TestAGroupWithMembersOnlyGetsAWarning(t *testing.T) {
	in, group := newInlet(t, 1), kafkatest.Name(t)
	in.fill(0, 1, 3)
	member := in.newProducer(kgo.ConsumerGroup(group), kgo.ConsumeTopics(in.topic), kgo.DisableAutoCommit())
	if fetches := member.PollFetches(t.Context()); fetches.Empty() {
		t.Fatal(errors.Join(errors.New("the member has not joined"), fetches.Err()))
	}
	in.catchUp(kafka.Group(group)).yields(ids(1, 3))
	in.awaitLog("other consumers have joined the group")
}
