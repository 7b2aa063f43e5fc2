package kafka

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/topoc-dev/topoc/runtime/connect"
)

// A lane is the series of batches of one task index, over all runs of a sink. It has a
// transactional id, and a key in the commit topic.
type lane struct {
	commitTopic, lineage string
	task                 int
}

func laneOf(batch connect.Batch[recordBatch]) lane {
	return lane{batch.Value.CommitTopic, batch.Lineage, batch.Task}
}

func (l lane) key() string             { return l.lineage + "-" + strconv.Itoa(l.task) }
func (l lane) transactionalID() string { return l.commitTopic + "-" + l.key() }

func (l lane) commitTopicCause(err error) error {
	return fmt.Errorf("the commit topic %q (see kafka.CommitTopic): %w", l.commitTopic, cause(err))
}

// A commitRecord is the value under a lane's key.
type commitRecord struct {
	// Epoch is the highest that has written to the lane.
	Epoch uint64 `json:"epoch"`
	// Published has the last batch of each of the latest epochs that have one, in order.
	// One batch would not do for a job that goes back to a checkpoint, and then forth again.
	Published []publishedBatch `json:"published,omitempty"`
}

type publishedBatch struct {
	Epoch      uint64 `json:"epoch"`
	Checkpoint uint64 `json:"checkpoint"`
}

const rememberedEpochs = 8

func (c commitRecord) find(epoch uint64) (int, bool) {
	return slices.BinarySearchFunc(c.Published, epoch, func(b publishedBatch, epoch uint64) int { return cmp.Compare(b.Epoch, epoch) })
}

// has takes the batches of a forgotten epoch for published, as the run after it saw to that.
func (c commitRecord) has(id connect.BatchID) bool {
	i, found := c.find(id.Epoch)
	if found {
		return id.Checkpoint <= c.Published[i].Checkpoint
	}
	return i == 0 && len(c.Published) >= rememberedEpochs
}

func (c commitRecord) with(id connect.BatchID) commitRecord {
	i, found := c.find(id.Epoch)
	all := slices.Clone(c.Published)
	if !found {
		all = slices.Insert(all, i, publishedBatch{Epoch: id.Epoch})
	}
	all[i].Checkpoint = id.Checkpoint
	return commitRecord{Epoch: c.Epoch, Published: all[max(len(all)-rememberedEpochs, 0):]}
}

// commitPartitioner sends commit records to partition 0, whatever the program's partitioner does.
type commitPartitioner struct {
	kgo.Partitioner
	commitTopic string
}

func (p commitPartitioner) ForTopic(topic string) kgo.TopicPartitioner {
	if topic == p.commitTopic {
		return kgo.ManualPartitioner().ForTopic(topic)
	}
	return p.Partitioner.ForTopic(topic)
}

// A commitLog is partition 0 of a commit topic, where its leader was last seen.
type commitLog struct {
	topic       string
	topicID     [16]byte
	leader      *kgo.Broker
	leaderEpoch int32
	next        int64 // the offset after those that were scanned
}

// openCommitLog makes the topic if it is missing.
func openCommitLog(ctx context.Context, client *kgo.Client, topic string) (*commitLog, error) {
	metadata, err := findTopic(ctx, client, topic, false, 0)
	if errors.Is(err, kerr.UnknownTopicOrPartition) {
		if err := createCommitTopic(ctx, client, topic); err != nil && !errors.Is(err, kerr.TopicAlreadyExists) {
			return nil, fmt.Errorf("it is missing, and could not be made (with cleanup.policy=compact): %w", err)
		}
		metadata, err = findTopic(ctx, client, topic, false, newTopicWait)
	}
	if err != nil {
		return nil, err
	}
	settings, err := topicSettings(ctx, client, topic)
	if err != nil {
		return nil, err
	}
	if policy := settings["cleanup.policy"]; policy != "compact" {
		return nil, fmt.Errorf("it has cleanup.policy=%s, and needs compact alone, or Kafka would delete what says which records are published", policy)
	}
	for _, partition := range metadata.Partitions {
		if partition.Partition == 0 && partition.Leader >= 0 {
			return &commitLog{topic: topic, topicID: metadata.TopicID, leader: client.Broker(int(partition.Leader)), leaderEpoch: partition.LeaderEpoch}, nil
		}
	}
	return nil, kerr.LeaderNotAvailable
}

// createCommitTopic asks for three replicas, as Kafka does for its own topics. The cluster's
// default comes last: that is one replica as a rule, and no sink could commit without its broker.
func createCommitTopic(ctx context.Context, client *kgo.Client, topic string) (err error) {
	// The active segment is never compacted, so it should be small: each start reads it.
	settings := map[string]*string{"cleanup.policy": new("compact"), "segment.bytes": new("1048576")}
	const clusterDefault = -1
	for _, replicas := range []int16{3, 2, clusterDefault} {
		_, err = kadm.NewClient(client).CreateTopic(ctx, 1, replicas, settings, topic)
		if !isAny(err, kerr.InvalidReplicationFactor, kerr.PolicyViolation) {
			break
		}
	}
	return err
}

// read returns the committed record of each task of a lineage.
//
// A reader of committed data would stop at the first open transaction, which any crashed
// job can leave for a minute. This reads on to the end, and goes by the markers that end
// transactions. Compaction keeps a marker for as long as a record of its transaction.
func (l *commitLog) read(ctx context.Context, lineage string) (map[int]commitRecord, error) {
	committed, open := map[int][]byte{}, map[int64]map[int][]byte{} // by producer, and by task
	err := l.scan(ctx, func(r *kgo.Record) {
		if r.Attrs.IsControl() {
			for task, value := range open[r.ProducerID] {
				if len(r.Key) >= 4 && kmsg.ControlRecordKeyType(binary.BigEndian.Uint16(r.Key[2:])) == kmsg.ControlRecordKeyTypeCommit {
					committed[task] = value
				}
			}
			delete(open, r.ProducerID)
			return
		}
		index, isOurs := strings.CutPrefix(string(r.Key), lineage+"-")
		switch task, err := strconv.Atoi(index); {
		case !isOurs || err != nil:
		case r.Attrs.IsTransactional():
			open[r.ProducerID] = map[int][]byte{task: r.Value}
		default:
			committed[task] = r.Value
		}
	})
	if err != nil {
		return nil, err
	}
	records := map[int]commitRecord{}
	for task, value := range committed {
		if value == nil {
			continue
		}
		var record commitRecord
		if err := json.Unmarshal(value, &record); err != nil {
			return nil, fmt.Errorf("its record %s-%d is not a sink's: %w", lineage, task, err)
		}
		records[task] = record
	}
	return records, nil
}

// confirm shows that the log was read from its true leader, by finding there the record that
// all in-sync replicas have since taken from a producer. A broker that is cut off from the
// others does not know that it was deposed, and serves a log without the latest commits.
func (l *commitLog) confirm(ctx context.Context, writer producerIdentity) error {
	var found bool
	err := l.scan(ctx, func(r *kgo.Record) {
		found = found || !r.Attrs.IsControl() && writer == producerIdentity{r.ProducerID, r.ProducerEpoch}
	})
	if err == nil && !found {
		return kerr.NotLeaderForPartition
	}
	return err
}

// scan visits all that the log has got since the last scan, with aborted records and markers.
func (l *commitLog) scan(ctx context.Context, visit func(*kgo.Record)) error {
	end, err := l.offset(ctx, latest)
	if err != nil {
		return err
	}
	start, err := l.offset(ctx, earliest)
	if err != nil {
		return err
	}
	for { // once even if the log is empty, or a missing permission would show only after a crash
		from := max(start, l.next)
		switch l.next, err = l.fetch(ctx, from, visit); {
		case errors.Is(err, kerr.OffsetOutOfRange):
			return connect.Transient(err) // compaction has moved the start
		case errors.Is(err, kerr.TopicAuthorizationFailed):
			return fmt.Errorf("it needs Read: %w", err)
		case err != nil || l.next >= end:
			return err
		case l.next <= from:
			return kerr.OffsetNotAvailable // a new leader has yet to catch up
		}
	}
}

func (l *commitLog) offset(ctx context.Context, which int64) (int64, error) {
	partition := kmsg.NewListOffsetsRequestTopicPartition()
	partition.CurrentLeaderEpoch, partition.Timestamp = l.leaderEpoch, which
	request := kmsg.NewPtrListOffsetsRequest()
	request.Topics = []kmsg.ListOffsetsRequestTopic{{Topic: l.topic, Partitions: []kmsg.ListOffsetsRequestTopicPartition{partition}}}
	response, err := request.RequestWith(ctx, l.leader)
	if err != nil {
		return 0, err
	}
	if len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 {
		return 0, kerr.OffsetNotAvailable
	}
	answer := response.Topics[0].Partitions[0]
	return answer.Offset, kerr.ErrorForCode(answer.ErrorCode)
}

func (l *commitLog) fetch(ctx context.Context, from int64, visit func(*kgo.Record)) (next int64, err error) {
	partition := kmsg.NewFetchRequestTopicPartition()
	partition.CurrentLeaderEpoch, partition.FetchOffset, partition.PartitionMaxBytes = l.leaderEpoch, from, 1<<20
	request := kmsg.NewPtrFetchRequest()
	request.Topics = []kmsg.FetchRequestTopic{{Topic: l.topic, TopicID: l.topicID, Partitions: []kmsg.FetchRequestTopicPartition{partition}}}
	response, err := request.RequestWith(ctx, l.leader)
	if err != nil {
		return 0, err
	}
	if len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 {
		return 0, cmp.Or[error](kerr.ErrorForCode(response.ErrorCode), kerr.OffsetNotAvailable)
	}
	fetched, next := kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{KeepControlRecords: true, Offset: from, Topic: l.topic},
		&response.Topics[0].Partitions[0], kgo.DefaultDecompressor(), nil)
	fetched.EachRecord(visit)
	return next, fetched.Err
}
