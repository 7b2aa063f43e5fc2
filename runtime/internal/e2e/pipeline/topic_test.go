//go:build unix

package pipeline

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topoc-dev/topoc/internal/testservers/kafkatest"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/child"
)

// An inputTopic is written in transactions, among which are aborted ones.
type inputTopic struct {
	t          *testing.T
	broker     *kafkatest.Broker
	name       string
	partitions int

	committer, aborter *kgo.Client
	batches            int
}

func newInputTopic(t *testing.T, broker *kafkatest.Broker) *inputTopic {
	const partitions = 3
	in := &inputTopic{t: t, broker: broker, name: broker.Topic(t, partitions), partitions: partitions}
	in.connect()
	return in
}

func newClient(t *testing.T, broker *kafkatest.Broker, opts ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(broker.Options(), opts...)...)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

// connect starts new producers, which know the topic's partitions and the broker as they are now.
func (in *inputTopic) connect() {
	if in.committer == nil {
		in.t.Cleanup(in.disconnect)
	} else {
		in.disconnect()
	}
	producer := func() *kgo.Client {
		return newClient(in.t, in.broker, kgo.TransactionalID(kafkatest.Name(in.t)), kgo.TransactionTimeout(child.HangLimit),
			kgo.RetryTimeout(child.HangLimit), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	}
	in.committer, in.aborter = producer(), producer()
}

func (in *inputTopic) disconnect() {
	in.committer.Close()
	in.aborter.Close()
}

func (in *inputTopic) splits() int { return in.partitions }

// add has every third batch committed while a transaction with the same payments is open, which then aborts.
func (in *inputTopic) add(payments []Payment) error {
	ctx, cancel := context.WithTimeout(context.Background(), child.HangLimit)
	defer cancel()
	commit := func() error {
		return errors.Join(in.produce(ctx, in.committer, payments), in.committer.EndTransaction(ctx, kgo.TryCommit))
	}
	if in.batches++; in.batches%3 != 0 {
		return commit()
	}
	return errors.Join(in.produce(ctx, in.aborter, payments), commit(), in.aborter.EndTransaction(ctx, kgo.TryAbort))
}

func (in *inputTopic) produce(ctx context.Context, producer *kgo.Client, payments []Payment) error {
	var records []*kgo.Record
	for i, p := range payments {
		value, err := json.Marshal(p)
		if err != nil {
			return err
		}
		records = append(records, &kgo.Record{Topic: in.name, Partition: int32(i % in.partitions), Value: value})
	}
	if err := producer.BeginTransaction(); err != nil {
		return err
	}
	return producer.ProduceSync(ctx, records...).FirstErr()
}

func (in *inputTopic) grow(admin *kadm.Client) error {
	responses, err := admin.CreatePartitions(in.t.Context(), 1, in.name)
	if err := errors.Join(err, responses.Error()); err != nil {
		return err
	}
	in.partitions++
	if !child.Poll(func() bool { return in.isServed(admin) }, in.t.Failed) {
		return fmt.Errorf("the topic did not grow to %d partitions", in.partitions)
	}
	in.connect()
	return nil
}

func (in *inputTopic) isServed(admin *kadm.Client) bool {
	ends, err := admin.ListEndOffsets(in.t.Context(), in.name)
	return errors.Join(err, ends.Error()) == nil && len(ends[in.name]) == in.partitions
}
