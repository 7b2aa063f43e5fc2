package kafka_test

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topoc-dev/topoc/internal/testservers/kafkatest"
	"github.com/topoc-dev/topoc/runtime/connect/kafka"
)

// losses keeps what its handler is given.
type losses struct {
	mu   sync.Mutex
	seen []kafka.Loss
}

func (l *losses) handler() kafka.Option {
	return kafka.OnLoss(func(loss kafka.Loss) error {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.seen = append(l.seen, loss)
		return nil
	})
}

func (l *losses) sorted() []kafka.Loss {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.SortedStableFunc(slices.Values(l.seen), func(a, b kafka.Loss) int { return int(a.Partition - b.Partition) })
}

func (l *losses) are(in *inlet, want ...kafka.Loss) {
	in.Helper()
	for i := range want {
		want[i].Topic = in.topic
	}
	in.await("the losses", func() bool { return len(l.sorted()) >= len(want) })
	if got := l.sorted(); !slices.Equal(got, want) {
		in.Fatalf("the losses are %#v, want %#v", got, want)
	}
}

func (in *inlet) removeBefore(partition int32, offset int64) {
	in.Helper()
	var offsets kadm.Offsets
	offsets.AddOffset(in.topic, partition, offset, -1)
	responses, err := in.admin.DeleteRecords(in.Context(), offsets)
	in.must(err)
	in.must(responses.Error())
}

func TestRemovedRecordsAreALoss(t *testing.T) {
	in := newInlet(t, 1)
	in.fill(0, 1, 5)
	in.removeBefore(0, 2) // before the first start
	in.catchUp().yields(ids(3, 5))
	in.fill(0, 6, 7)
	in.removeBefore(0, 5) // all were read
	in.catchUp().yields(ids(6, 7))
	in.fill(0, 8, 12)
	in.removeBefore(0, 10)

	failed := in.catchUp()
	failed.fails(fmt.Sprintf("offsets 7 to 9 of partition 0 of topic %q were removed", in.topic), "kafka.OnLoss")
	if _, ok := errors.AsType[kafka.Loss](failed.err); !ok {
		t.Errorf("%v is no Loss", failed.err)
	}
	in.catchUp(kafka.OnLoss(func(kafka.Loss) error { return errors.New("not today") })).fails("not today")
	var l losses
	in.catchUp(l.handler()).yields(ids(11, 12))
	l.are(in, kafka.Loss{Kind: kafka.RecordsRemoved, Offset: 7, Resume: 10})
	in.catchUp().yields()
}

func TestANewPartitionCanHaveLostRecordsAlready(t *testing.T) {
	in := newInlet(t, 1)
	in.catchUp().yields()
	in.growTo(2)
	in.fill(1, 1, 3)
	in.removeBefore(1, 2)
	in.catchUp().fails("offsets 0 to 1 of partition 1")
}

func TestAnOffsetPastTheEndIsATruncation(t *testing.T) {
	in, group := newInlet(t, 1), kafkatest.Name(t)
	in.fill(0, 1, 3)
	in.commit(group, 0, 10)
	in.start(in.reading(kafka.StartAtGroup(group))).fails("truncated to offset 3", "offset 10", "kafka.OnLoss")
	var l losses
	j := in.start(in.reading(kafka.StartAtGroup(group), l.handler()))
	l.are(in, kafka.Loss{Kind: kafka.LogTruncated, Offset: 10, Resume: 3})
	in.fill(0, 4, 5)
	j.gets(ids(4, 5))
}

func TestATopicThatIsMadeAgainBetweenRuns(t *testing.T) {
	in := newInlet(t, 2)
	in.fill(0, 1, 2)
	in.catchUp().yields(ids(1, 2))
	in.delete(in.topic)
	in.catchUp().fails("does not exist")
	in.create(in.topic, 1)
	in.fill(0, 3, 7) // so that the old offset is in range
	in.catchUp().fails("deleted and made again", "kafka.OnLoss")

	var l losses
	j := in.start(in.reading(l.handler()), in.checkpoints)
	j.gets(ids(3, 7))
	l.are(in, kafka.Loss{Kind: kafka.TopicRemade, Offset: 2}, kafka.Loss{Kind: kafka.TopicRemade, Partition: 1, Resume: -1})
	in.growTo(2)
	in.fill(1, 8, 9)
	j.gets(ids(3, 9))
}

func TestATopicThatIsMadeAgainDuringARun(t *testing.T) {
	in := newInlet(t, 1)
	in.client = append(in.client, kgo.ConsiderMissingTopicDeletedAfter(time.Hour))
	in.fill(0, 1, 2)
	var l losses
	strict, lenient := in.start(in.reading()), in.start(in.reading(l.handler()))
	strict.gets(ids(1, 2))
	lenient.gets(ids(1, 2))
	in.delete(in.topic)
	in.create(in.topic, 1)
	in.fill(0, 3, 7)
	strict.fails("deleted and made again")
	strict.gets(ids(1, 2))
	lenient.gets(ids(1, 7))
	l.are(in, kafka.Loss{Kind: kafka.TopicRemade, Offset: 2})
}

func TestATopicThatIsDeletedDuringARun(t *testing.T) {
	in := newInlet(t, 1)
	in.client = append(in.client, kgo.ConsiderMissingTopicDeletedAfter(time.Millisecond))
	in.fill(0, 1, 2)
	var l losses
	strict, lenient := in.start(in.reading()), in.start(in.readingTopics(nil, kafka.Pattern(in.topic), l.handler()))
	strict.gets(ids(1, 2))
	lenient.gets(ids(1, 2))
	in.delete(in.topic)
	strict.fails(fmt.Sprintf("the topic %q was deleted", in.topic), "kafka.OnLoss")
	l.are(in, kafka.Loss{Kind: kafka.TopicDeleted, Offset: 2, Resume: -1})
	in.create(in.topic, 1)
	in.fill(0, 3, 4)
	lenient.gets(ids(1, 4))
}
