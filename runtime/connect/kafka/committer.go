package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	commitPause = 500 * time.Millisecond
	// recommitPause keeps the offsets of a quiet topic from expiring, as they do in a group with no members.
	recommitPause    = 10 * time.Minute
	commitWarningGap = 10 * time.Second
	// lastCommitPatience is how long a task's end waits for a broker.
	lastCommitPatience = 5 * time.Second
)

// A committer commits a task's offsets to a group, so that the task need not wait for a
// broker. Checkpoints do not depend on it, so only a lack of permission ends the run.
type committer struct {
	client *kgo.Client
	group  string
	log    *slog.Logger

	cancel  context.CancelFunc
	running sync.WaitGroup
	warned  time.Time

	mu        sync.Mutex
	positions map[partition]position
	committed time.Time // zero if a position has changed since
}

func startCommitter(client *kgo.Client, group string, log *slog.Logger, fail func(error)) *committer {
	ctx, cancel := context.WithCancel(context.Background())
	c := &committer{client: client, group: group, log: log, cancel: cancel, positions: map[partition]position{}}
	c.running.Go(func() {
		for ticks := time.Tick(commitPause); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
			}
			if err := c.commitIfDue(ctx); err != nil {
				fail(err)
				return
			}
		}
	})
	return c
}

func (c *committer) note(p partition, at position) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if before, ok := c.positions[p]; at.IsGone {
		delete(c.positions, p)
	} else if !ok || before != at {
		c.positions[p], c.committed = at, time.Time{}
	}
}

func (c *committer) stop() {
	c.cancel()
	c.running.Wait()
}

// flush follows stop, and commits what is left.
func (c *committer) flush() error {
	ctx, cancel := context.WithTimeout(context.Background(), lastCommitPatience)
	defer cancel()
	c.warned = time.Time{}
	return c.commitIfDue(ctx)
}

// commitIfDue returns only an error that is to end the run.
func (c *committer) commitIfDue(ctx context.Context) error {
	request := c.takeRequest()
	if request == nil {
		return nil
	}
	err := c.send(ctx, request)
	if err == nil {
		return nil
	}
	c.mu.Lock()
	c.committed = time.Time{}
	c.mu.Unlock()
	switch {
	case isAny(err, kerr.GroupAuthorizationFailed, kerr.TopicAuthorizationFailed):
		return groupError{fmt.Errorf("committing offsets to the group %q: %w", c.group, cause(err))}
	case errors.Is(err, context.Canceled) || time.Since(c.warned) < commitWarningGap:
		return nil
	case isAny(err, kerr.UnknownMemberID, kerr.IllegalGeneration):
		err = fmt.Errorf("other consumers have joined the group: %w", err)
	}
	c.warned = time.Now()
	c.log.Warn("offsets could not be committed to the Kafka group", "group", c.group, "error", cause(err))
	return nil
}

// A groupError reaches the run by way of a reader, but is not about its partition.
type groupError struct{ error }

func (e groupError) Unwrap() error { return e.error }

// takeRequest returns nil if there is nothing to commit.
func (c *committer) takeRequest() *kmsg.OffsetCommitRequest {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.positions) == 0 || time.Since(c.committed) < recommitPause {
		return nil
	}
	c.committed = time.Now()
	request := kmsg.NewPtrOffsetCommitRequest()
	request.Group = c.group
	for _, p := range inOrder(c.positions) {
		at, last := c.positions[p], len(request.Topics)-1
		if last < 0 || request.Topics[last].Topic != p.topic || request.Topics[last].TopicID != at.TopicID {
			request.Topics, last = append(request.Topics, kmsg.OffsetCommitRequestTopic{Topic: p.topic, TopicID: at.TopicID}), last+1
		}
		offset := kmsg.NewOffsetCommitRequestTopicPartition()
		offset.Partition, offset.Offset, offset.LeaderEpoch = p.index, at.Offset, at.Epoch
		request.Topics[last].Partitions = append(request.Topics[last].Partitions, offset)
	}
	return request
}

func (c *committer) send(ctx context.Context, request *kmsg.OffsetCommitRequest) error {
	response, err := request.RequestWith(ctx, c.client)
	if err != nil {
		return err
	}
	for _, topic := range response.Topics {
		for _, p := range topic.Partitions {
			// A deleted topic is for its readers to report.
			if failure := kerr.ErrorForCode(p.ErrorCode); !isAny(failure, kerr.UnknownTopicOrPartition, kerr.UnknownTopicID) {
				err = cmp.Or(err, failure)
			}
		}
	}
	return err
}
