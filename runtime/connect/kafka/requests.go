package kafka

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Values of Kafka's protocol.
const (
	latest, earliest = -1, -2 // as timestamps
	readCommitted    = 1
)

type topicMetadata = kmsg.MetadataResponseTopic

// describeTopics asks a broker, not the client's cache, and never has a topic made.
func describeTopics(ctx context.Context, client *kgo.Client, names []string) ([]topicMetadata, error) {
	if len(names) == 0 {
		return nil, nil
	}
	request := kmsg.NewPtrMetadataRequest()
	for _, name := range names {
		request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &name})
	}
	return requestMetadata(ctx, client, request)
}

func describeAllTopics(ctx context.Context, client *kgo.Client) ([]topicMetadata, error) {
	return requestMetadata(ctx, client, kmsg.NewPtrMetadataRequest())
}

func requestMetadata(ctx context.Context, client *kgo.Client, request *kmsg.MetadataRequest) ([]topicMetadata, error) {
	response, err := request.RequestWith(ctx, client)
	if err != nil {
		return nil, err
	} else if len(response.Brokers) == 0 {
		return nil, kerr.LeaderNotAvailable // the broker is starting, and its word on topics does not count
	}
	return slices.DeleteFunc(response.Topics, func(t topicMetadata) bool { return t.Topic == nil }), nil
}

type offsets map[partition]int64

// of returns -1 for a partition that has none.
func (o offsets) of(p partition) int64 {
	if offset, ok := o[p]; ok {
		return offset
	}
	return -1
}

// listOffsets returns the first offsets at a timestamp, as a reader of committed data sees
// them. With an error, it still returns those that it has got.
func listOffsets(ctx context.Context, client *kgo.Client, partitions []partition, timestamp int64) (_ offsets, err error) {
	if len(partitions) == 0 {
		return nil, nil
	}
	request := kmsg.NewPtrListOffsetsRequest()
	request.IsolationLevel = readCommitted
	for topic, indexes := range byTopic(partitions) {
		asked := kmsg.ListOffsetsRequestTopic{Topic: topic}
		for _, index := range indexes {
			p := kmsg.NewListOffsetsRequestTopicPartition()
			p.Partition, p.Timestamp = index, timestamp
			asked.Partitions = append(asked.Partitions, p)
		}
		request.Topics = append(request.Topics, asked)
	}
	found := offsets{}
	for _, shard := range client.RequestSharded(ctx, request) {
		response, ok := shard.Resp.(*kmsg.ListOffsetsResponse)
		if !ok || shard.Err != nil {
			err = cmp.Or(err, cause(shard.Err))
			continue
		}
		for _, topic := range response.Topics {
			for _, answer := range topic.Partitions {
				if p := (partition{topic.Topic, answer.Partition}); answer.ErrorCode == 0 {
					found[p] = answer.Offset
				} else if err == nil {
					err = fmt.Errorf("%v: %w", p, cause(kerr.ErrorForCode(answer.ErrorCode)))
				}
			}
		}
	}
	if err == nil && len(found) < len(partitions) {
		err = fmt.Errorf("the Kafka broker gave offsets for %d of %d partitions", len(found), len(partitions))
	}
	return found, err
}

// committedOffsets leaves out the partitions for which the group has none.
func committedOffsets(ctx context.Context, client *kgo.Client, group string, partitions []partition) (offsets, error) {
	if len(partitions) == 0 {
		return nil, nil
	}
	request := kmsg.NewPtrOffsetFetchRequest()
	request.Group, request.RequireStable = group, true
	for topic, indexes := range byTopic(partitions) {
		request.Topics = append(request.Topics, kmsg.OffsetFetchRequestTopic{Topic: topic, Partitions: indexes})
	}
	response, err := request.RequestWith(ctx, client)
	found := offsets{}
	if err == nil {
		err = kerr.ErrorForCode(response.ErrorCode)
		for _, topic := range response.Topics {
			for _, answer := range topic.Partitions {
				if err = cmp.Or(err, kerr.ErrorForCode(answer.ErrorCode)); answer.Offset >= 0 {
					found[partition{topic.Topic, answer.Partition}] = answer.Offset
				}
			}
		}
	}
	if err != nil {
		return nil, fmt.Errorf("reading the offsets of the group %q: %w", group, cause(err))
	}
	return found, nil
}

// byTopic gives each topic once, with its partitions' indexes.
func byTopic(partitions []partition) iter.Seq2[string, []int32] {
	indexes := map[string][]int32{}
	for _, p := range partitions {
		indexes[p.topic] = append(indexes[p.topic], p.index)
	}
	return maps.All(indexes)
}
