package kafka

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topoc-dev/topoc/runtime/connect"
)

// abortGrace bounds what a sink still does once the run has aborted.
const abortGrace = 200 * time.Millisecond

// A destination is the cluster as one sink knows it, whatever its guarantee.
type destination struct {
	name        string
	log         *slog.Logger
	topic       string // or ""
	commitTopic string
	onRefused   func(*kgo.Record, error) error

	options []kgo.Opt
	admin   *kgo.Client // for all requests but a producer's

	// life ends a moment after run, and with it all waiting for the broker.
	run, life context.Context
	endLife   context.CancelCauseFunc

	rules     sync.Map // *topicRules by topic, which a producer's goroutines read
	lastRules *topicRules
}

// open changes nothing in the cluster.
func (d *destination) open(ctx context.Context, program []kgo.Opt) (err error) {
	d.options = sinkClientOptions(program)
	if d.admin, err = newSinkClient(d.options); err != nil {
		return err
	}
	if err = causeAtStart(d.admin.Ping(ctx)); err == nil && d.topic != "" {
		_, err = d.rulesOf(ctx, d.topic)
	}
	if err != nil {
		d.admin.Close()
		return err
	}
	d.life, d.endLife = context.WithCancelCause(context.Background())
	return nil
}

// followRun takes the context that a sink's methods get, which ends only if the run aborts.
func (d *destination) followRun(run context.Context) {
	if d.run == nil {
		d.run = run
		context.AfterFunc(run, func() { time.AfterFunc(abortGrace, func() { d.endLife(run.Err()) }) })
	}
}

func (d *destination) close() {
	d.endLife(kgo.ErrClientClosed)
	d.admin.Close()
}

// An unfitError is the fault of one record, rather than of the sink or the cluster.
type unfitError struct{ error }

func (e unfitError) Unwrap() error { return e.error }

func isUnfit(err error) bool {
	_, ok := errors.AsType[unfitError](err)
	return ok
}

// admit returns an [unfitError], which is also [connect.Rejected], for a record that its topic would not take.
func (d *destination) admit(ctx context.Context, r *kgo.Record) error {
	if d.lastRules == nil || d.lastRules.topic != r.Topic {
		rules, err := d.rulesOf(ctx, r.Topic)
		if err != nil {
			return err
		}
		d.lastRules = rules
	}
	if err := d.lastRules.check(r); err != nil {
		return connect.Rejected(unfitError{err})
	}
	return nil
}

// rulesOf remembers only topics that exist, so tuples cannot fill the memory with names.
func (d *destination) rulesOf(ctx context.Context, topic string) (*topicRules, error) {
	if rules := d.knownRules(topic); rules != nil {
		return rules, nil
	}
	blame := func(err error) error {
		if topic == d.topic && topic != "" {
			return err // on_error must not skip every tuple for it
		}
		return connect.Rejected(unfitError{err})
	}
	if err := checkTopicName(topic); err != nil {
		return nil, blame(err)
	}
	if topic == d.commitTopic {
		return nil, blame(fmt.Errorf("the topic %q is kept for the commits of sinks (see kafka.CommitTopic)", topic))
	}
	settings, err := d.lookUp(ctx, topic)
	if isAny(err, kerr.UnknownTopicOrPartition, kerr.InvalidTopicException, kerr.TopicAuthorizationFailed) {
		return nil, blame(topicCause(topic, err))
	} else if err != nil {
		return nil, cause(err)
	}
	rules := newTopicRules(d.admin, topic, settings)
	d.rules.Store(topic, rules)
	return rules, nil
}

// lookUp returns no settings if the user may write to the topic, but not see them.
func (d *destination) lookUp(ctx context.Context, topic string) (map[string]string, error) {
	create := setting[bool](d.admin, kgo.AllowAutoTopicCreation)
	var patience time.Duration
	if create || topic == d.topic {
		patience = newTopicWait
	}
	if _, err := findTopic(ctx, d.admin, topic, create, patience); err != nil {
		return nil, err
	}
	settings, err := topicSettings(ctx, d.admin, topic)
	if errors.Is(err, kerr.TopicAuthorizationFailed) {
		return nil, nil
	}
	return settings, err
}

func (d *destination) knownRules(topic string) *topicRules {
	value, _ := d.rules.Load(topic)
	rules, _ := value.(*topicRules)
	return rules
}

// forgetRules is for when a topic may have changed. A producer keeps the limits that it has seen.
func (d *destination) forgetRules() {
	d.rules.Clear()
	d.lastRules = nil
}

// batchBytes keeps a producer's batches within their topic's limit.
func (d *destination) batchBytes(topic string) int32 {
	if rules := d.knownRules(topic); rules != nil {
		return int32(rules.limit.bytes)
	}
	return min(franzBatchBytes, setting[int32](d.admin, kgo.BrokerMaxWriteBytes))
}

// sendBatch gives p the records of a batch, but for those that their topics no longer take.
func (d *destination) sendBatch(ctx context.Context, p *producer, batch recordBatch) error {
	return batch.each(func(r *kgo.Record) error {
		err := d.admit(ctx, r)
		switch {
		case err == nil:
			return p.send(r)
		case !isUnfit(err):
			return err
		case d.onRefused == nil:
			return unhandledRefusal(err)
		}
		return d.leaveOut(cloneRecord(r), err)
	})
}

func unhandledRefusal(reason error) error {
	return fmt.Errorf("a record that the sink has accepted cannot be published; mend the topic, or leave the record out with kafka.OnRefused: %w", reason)
}

// leaveOut gives a record to the user's handler, which may keep it.
func (d *destination) leaveOut(r *kgo.Record, reason error) error {
	if err := d.onRefused(r, reason); err != nil {
		return unfitError{fmt.Errorf("kafka.OnRefused: %w", err)}
	}
	return nil
}

func cloneRecord(r *kgo.Record) *kgo.Record {
	clone := &kgo.Record{Topic: r.Topic, Timestamp: r.Timestamp, Key: slices.Clone(r.Key), Value: slices.Clone(r.Value)}
	for _, h := range r.Headers {
		clone.Headers = append(clone.Headers, kgo.RecordHeader{Key: h.Key, Value: slices.Clone(h.Value)})
	}
	return clone
}
