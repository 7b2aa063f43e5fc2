package kafka

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topoc-dev/topoc/runtime/connect"
)

var errTopicDeleted = errors.New("the topic was deleted")

// A locator finds a topic's id and leaders for a task's readers. Those that ask at about
// the same time share a request, but none gets an answer that is older than its question.
type locator struct {
	client *kgo.Client
	// patience is how long a topic may be missing, since a broker's metadata may lag.
	patience time.Duration

	mu     sync.Mutex
	topics map[string]*lookup
}

// A lookup is the latest request for one topic.
type lookup struct {
	turn         chan struct{} // guards the rest
	began        time.Time
	topic        topicMetadata
	err          error
	missingSince time.Time
}

func (l *locator) lookupOf(topic string) *lookup {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.topics[topic] == nil {
		l.topics[topic] = &lookup{turn: make(chan struct{}, 1)}
	}
	return l.topics[topic]
}

func (l *locator) locate(ctx context.Context, topic string) (topicMetadata, error) {
	asked, last := time.Now(), l.lookupOf(topic)
	select {
	case last.turn <- struct{}{}:
		defer func() { <-last.turn }()
	case <-ctx.Done():
		return topicMetadata{}, ctx.Err()
	}
	if last.began.After(asked) {
		return last.topic, last.err
	}
	began := time.Now()
	topics, err := describeTopics(ctx, l.client, []string{topic})
	if ctx.Err() != nil {
		return topicMetadata{}, ctx.Err()
	}
	if err == nil && len(topics) == 0 {
		err = kerr.UnknownTopicOrPartition
	} else if err == nil {
		last.topic, err = topics[0], kerr.ErrorForCode(topics[0].ErrorCode)
	}
	last.began, last.err = began, topicCause(topic, err)
	switch {
	case !errors.Is(err, kerr.UnknownTopicOrPartition):
		last.missingSince = time.Time{}
	case last.missingSince.IsZero():
		last.missingSince = began
		fallthrough
	case began.Sub(last.missingSince) < l.patience:
		last.err = connect.Transient(last.err)
	default:
		last.err = errTopicDeleted
	}
	return last.topic, last.err
}
