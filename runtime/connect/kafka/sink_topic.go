package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A topic that was just made takes a moment to reach every broker.
const (
	newTopicWait = time.Second
	newTopicPoll = 20 * time.Millisecond
)

var topicNamePattern = regexp.MustCompile(`^[a-zA-Z0-9._-]{1,249}$`)

func checkTopicName(name string) error {
	if !topicNamePattern.MatchString(name) || name == "." || name == ".." {
		return fmt.Errorf("%.300q is not a valid name for a topic, which has 1 to 249 ASCII letters, digits, dots, dashes and underscores", name)
	}
	return nil
}

// findTopic returns the metadata of a topic that the user may write to, and waits up to
// patience for it to exist. The caller puts Kafka's errors into words.
func findTopic(ctx context.Context, client *kgo.Client, name string, create bool, patience time.Duration) (*kmsg.MetadataResponseTopic, error) {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: &name}}
	request.AllowAutoTopicCreation, request.IncludeTopicAuthorizedOperations = create, true
	for deadline := time.Now().Add(patience); ; time.Sleep(newTopicPoll) {
		isLast := !time.Now().Before(deadline)
		response, err := request.RequestWith(ctx, client)
		if err != nil {
			return nil, err
		}
		if len(response.Topics) != 1 {
			return nil, fmt.Errorf("the Kafka broker described %d topics, when asked for one", len(response.Topics))
		}
		topic := &response.Topics[0]
		switch err := kerr.ErrorForCode(topic.ErrorCode); {
		case errors.Is(err, kerr.UnknownTopicOrPartition) && !isLast:
		case err != nil:
			return nil, err
		case topic.IsInternal:
			return nil, fmt.Errorf("it is Kafka's own: %w", kerr.InvalidTopicException)
		case topic.AuthorizedOperations > 0 && topic.AuthorizedOperations&(1<<kmsg.ACLOperationWrite) == 0:
			return nil, fmt.Errorf("it needs Write: %w", kerr.TopicAuthorizationFailed)
		default:
			return topic, nil
		}
	}
}

// topicSettings returns a topic's configuration, with the broker's defaults.
func topicSettings(ctx context.Context, client *kgo.Client, name string) (map[string]string, error) {
	request := kmsg.NewPtrDescribeConfigsRequest()
	request.Resources = []kmsg.DescribeConfigsRequestResource{{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: name}}
	response, err := request.RequestWith(ctx, client)
	if err != nil {
		return nil, err
	}
	settings := map[string]string{}
	for _, resource := range response.Resources {
		if err := kerr.ErrorForCode(resource.ErrorCode); err != nil {
			return nil, fmt.Errorf("asking for its settings (DescribeConfigs): %w", err)
		}
		for _, config := range resource.Configs {
			if config.Value != nil {
				settings[config.Name] = *config.Value
			}
		}
	}
	return settings, nil
}

// topicRules say which records a topic takes. The sink applies them itself, since a
// broker refuses whole batches, and too late to tell the tuple's handler.
type topicRules struct {
	topic    string
	limit    sizeLimit
	needsKey bool
	// How far a record's time may be from the broker's, in milliseconds.
	mostBefore, mostAfter int64
}

// newTopicRules takes nil for settings that the user may not see.
func newTopicRules(client *kgo.Client, topic string, settings map[string]string) *topicRules {
	number := func(name string, most int64) int64 {
		if n, err := strconv.ParseInt(settings[name], 10, 64); err == nil {
			return min(n, most)
		}
		return most
	}
	limits := append(clientLimits(client, topic, settings["max.message.bytes"] != ""),
		sizeLimit{int(number("max.message.bytes", math.MaxInt32)), "the topic's max.message.bytes"},
		sizeLimit{int(number("segment.bytes", math.MaxInt32)), "the topic's segment.bytes"})
	rules := &topicRules{
		topic: topic, limit: slices.MinFunc(limits, func(a, b sizeLimit) int { return cmp.Compare(a.bytes, b.bytes) }),
		needsKey: strings.Contains(settings["cleanup.policy"], "compact"), mostBefore: math.MaxInt64, mostAfter: math.MaxInt64,
	}
	if settings["message.timestamp.type"] == "CreateTime" {
		rules.mostBefore = number("message.timestamp.before.max.ms", math.MaxInt64)
		rules.mostAfter = number("message.timestamp.after.max.ms", math.MaxInt64)
	}
	return rules
}

func (rules *topicRules) check(r *kgo.Record) error {
	if size := loneBatchSize(r); size > rules.limit.bytes {
		return fmt.Errorf("a record of %d bytes is too large for the topic %q: %s sets a limit of %d: %w",
			size, rules.topic, rules.limit.setting, rules.limit.bytes, kerr.MessageTooLarge)
	}
	if rules.needsKey && r.Key == nil {
		return fmt.Errorf("the topic %q is compacted, and takes no record without a key (see kafka.Key)", rules.topic)
	}
	if r.Timestamp.IsZero() {
		return nil
	}
	var fault string
	switch ahead := r.Timestamp.UnixMilli() - time.Now().UnixMilli(); {
	case r.Timestamp.Unix() < 0 || r.Timestamp.Unix() >= math.MaxInt64/int64(time.Second): // franz-go counts nanoseconds
		fault = "is not between 1970 and 2262"
	case ahead > rules.mostAfter:
		fault = "is further ahead than message.timestamp.after.max.ms allows"
	case -ahead > rules.mostBefore:
		fault = "is further back than message.timestamp.before.max.ms allows"
	default:
		return nil
	}
	return fmt.Errorf("the time %s of a record for the topic %q %s", r.Timestamp.Format(time.RFC3339), rules.topic, fault)
}

// loneBatchSize is the size of a batch of r alone, before compression, as franz-go counts it.
func loneBatchSize(r *kgo.Record) int {
	const batchHeader, attributesAndDeltas = 65, 3
	varint := func(n int) int { return (bits.Len(uint(n)<<1|1) + 6) / 7 }
	field := func(n int) int { return varint(n) + n }
	size := attributesAndDeltas + field(len(r.Key)) + field(len(r.Value)) + varint(len(r.Headers))
	for _, h := range r.Headers {
		size += field(len(h.Key)) + field(len(h.Value))
	}
	return batchHeader + field(size)
}
