package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// fillTopics stands in for the shop's web servers. A topic gets a partition for each file
// that [dataset.write] would make, so the same rows are late.
func (d dataset) fillTopics(ctx context.Context, opts []kgo.Opt, prefix string) error {
	client, err := kgo.NewClient(append(opts, kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.MetadataMinAge(100*time.Millisecond))...)
	if err != nil {
		return err
	}
	defer client.Close()
	if err := fillTopic(ctx, client, prefix+"products", d.products); err != nil {
		return err
	}
	return errors.Join(
		fillTopic(ctx, client, prefix+"clicks", d.clicks[:]...),
		fillTopic(ctx, client, prefix+"orders", d.orders[:]...),
		fillTopic(ctx, client, prefix+"payments", d.payments),
	)
}

// fillTopic leaves a topic that exists alone, so that the same command can be run again.
func fillTopic[T any](ctx context.Context, client *kgo.Client, topic string, partitions ...[]T) error {
	const defaultReplicas = -1
	_, err := kadm.NewClient(client).CreateTopic(ctx, int32(len(partitions)), defaultReplicas, nil, topic)
	if errors.Is(err, kerr.TopicAlreadyExists) {
		return nil
	} else if err != nil {
		return fmt.Errorf("making the topic %s: %w", topic, err)
	}
	var records []*kgo.Record
	for partition, rows := range partitions {
		for _, row := range rows {
			value, err := json.Marshal(row)
			if err != nil {
				return err
			}
			records = append(records, &kgo.Record{Topic: topic, Partition: int32(partition), Value: value})
		}
	}
	if err := client.ProduceSync(ctx, records...).FirstErr(); err != nil {
		return fmt.Errorf("filling the topic %s: %w", topic, err)
	}
	return nil
}
