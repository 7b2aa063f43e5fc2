package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	defaultBufferedBytes = 32 << 20
	// franzBatchBytes is the default of kgo.ProducerBatchMaxBytes.
	franzBatchBytes = 1_000_012
	// requestOverhead is room for what a produce request holds besides a batch.
	requestOverhead = 1 << 10
)

// sinkClientOptions puts the program's options between the sink's defaults and what the
// sink depends on. It drops those of consumers, so that one list can serve a spout too.
func sinkClientOptions(program []kgo.Opt) []kgo.Opt {
	defaults := []kgo.Opt{
		kgo.SeedBrokers(), // rather than localhost
		kgo.MetadataMinAge(250 * time.Millisecond),
	}
	program = slices.DeleteFunc(slices.Clone(program), func(opt kgo.Opt) bool {
		_, forConsumers := opt.(kgo.ConsumerOpt)
		_, forGroups := opt.(kgo.GroupOpt)
		return opt == nil || forConsumers || forGroups
	})
	return slices.Concat(defaults, program, []kgo.Opt{
		kgo.RequiredAcks(kgo.AllISRAcks()),
		kgo.MaxProduceRequestsInflightPerBroker(1), // what idempotence asks for; it then allows five
		kgo.RecordRetries(math.MaxInt),
		kgo.RecordDeliveryTimeout(0),
		kgo.RetryTimeout(2 * time.Second), // of other requests, which the sink repeats with a warning
		kgo.WithContext(context.Background()),
		kgo.DisableClientMetrics(), // Close would wait a second for a broker that is down
	})
}

// newSinkClient refuses the options that a later one cannot undo.
func newSinkClient(opts []kgo.Opt) (*kgo.Client, error) {
	client, err := kgo.NewClient(opts...)
	if err != nil {
		if says(err, "no seed brokers") {
			return nil, errors.New("the client's options name no broker: add kgo.SeedBrokers")
		}
		return nil, fmt.Errorf("the client's options: %w", err)
	}
	for _, refused := range [][2]string{
		{"TransactionalID", "the sink makes its own transactions with kafka.ExactlyOnce"},
		{"ManualFlushing", "records would be dropped once the buffer is full"},
		{"DisableIdempotentWrite", "a retry could repeat records, and change their order"},
		{"AllowIdempotentProduceCancellation", "the sink never gives a record up"},
		{"DefaultProduceTopicAlways", "the sink says where each record goes"},
	} {
		if slices.Contains(client.OptValues(refused[0]), true) {
			client.Close()
			return nil, fmt.Errorf("the client's options must not have kgo.%s: %s", refused[0], refused[1])
		}
	}
	return client, nil
}

func bufferedBytes(client *kgo.Client) int {
	return cmp.Or(int(setting[int64](client, kgo.MaxBufferedBytes)), defaultBufferedBytes)
}

// A sizeLimit is the most bytes that a batch of records may have, and the setting that says so.
type sizeLimit struct {
	bytes   int
	setting string
}

// clientLimits returns the limits that the program's options put on a topic. Where the
// topic's own limit is known, it takes the place of franz-go's guess.
func clientLimits(client *kgo.Client, topic string, ownIsKnown bool) []sizeLimit {
	limits := []sizeLimit{
		{bufferedBytes(client), "kgo.MaxBufferedBytes"},
		{int(setting[int32](client, kgo.BrokerMaxWriteBytes)) - requestOverhead, "kgo.BrokerMaxWriteBytes"},
	}
	if bytes := setting[func(string) int32](client, kgo.ProducerBatchMaxBytesFn)(topic); bytes != franzBatchBytes || !ownIsKnown {
		limits = append(limits, sizeLimit{int(bytes), "kgo.ProducerBatchMaxBytes"})
	}
	return limits
}
