package kafka_test

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topoc-dev/topoc/runtime/connect/kafka"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/timedlines"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func (in *inlet) timedJob(opts ...kafka.Option) *timedlines.Job {
	return &timedlines.Job{Tasks: 1, Spout: func(t *topo.Task, emit func(string)) (topo.Spout, error) {
		return kafka.Records(t, in.client, []string{in.topic}, func(r *kgo.Record) error {
			emit(string(r.Value))
			return nil
		}, opts...)
	}}
}

func (in *inlet) awaitOrdered(job *timedlines.Job, lines ...string) {
	in.Helper()
	in.await("the tuples", func() bool {
		got := job.Result()
		return len(got.Ordered)+len(got.Late) >= len(lines)
	})
	job.HasOrdered(in.T, lines...)
}

func TestTimedResultsDependOnThePartitionsAlone(t *testing.T) {
	in := newInlet(t, 4)
	// The third is far ahead, and must wait with a full buffer. The fourth is empty.
	partitions := [][]string{timedlines.Disordered(1, 3000), timedlines.Disordered(2, 2000), timedlines.Lines(100_000, 1, 3000, "ahead")}
	producer := in.newProducer(kgo.ProducerBatchMaxBytes(2000))
	for i, lines := range partitions {
		in.send(producer, valued(int32(i), lines...)...)
	}
	in.client = append(in.client, kgo.FetchMaxPartitionBytes(4000))
	for _, tasks := range [][]int{{1}, {3}, {2, 5, 1}} { // in each run
		job, checkpoints := in.timedJob(kafka.UntilEnd()), topo.Checkpoints(t.TempDir(), 10*time.Millisecond)
		job.Lag = 2 * time.Second
		for i, n := range tasks {
			if job.Tasks, job.StopAfter = n, 1500; i == len(tasks)-1 {
				job.StopAfter = 0
			}
			job.Run(t, checkpoints)
		}
		job.Has(t, timedlines.Expect(job.Lag, partitions...))
	}
}

func TestAPartitionThatEndsInAnAbortedTransactionBecomesIdle(t *testing.T) {
	in := newInlet(t, 3)
	in.send(in.producer, valued(0, "1 a", "5 a")...)
	in.inTransaction(in.newTransactionalProducer(), valued(1, "2 aborted")...)(kgo.TryAbort)
	job := in.timedJob()
	job.Idle = 1200 * time.Millisecond // more than a long poll
	job.Start(t)
	in.awaitOrdered(job, "1 a", "5 a")
}

func TestAPartitionWithAnOpenTransactionIsNotIdle(t *testing.T) {
	in := newInlet(t, 2)
	end := in.inTransaction(in.newTransactionalProducer(), valued(1, "2 b")...)
	in.send(in.producer, valued(0, "1 a", "5 a")...)
	job := in.timedJob()
	job.Idle = 100 * time.Millisecond
	job.Start(t)
	time.Sleep(10 * job.Idle)
	end(kgo.TryCommit)
	in.awaitOrdered(job, "1 a", "2 b", "5 a")
}
