package kafka

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topoc-dev/topoc/runtime/connect"
)

// lastFlushTime bounds the wait for what was written after the last Sync.
const lastFlushTime = 10 * time.Second

// A directSink sends each record at once, so it has nothing to prepare: at least once.
type directSink struct {
	*destination
	fail     func(error)
	producer *producer
}

func (s *directSink) Begin(ctx context.Context) (err error) {
	s.followRun(ctx)
	s.producer, err = s.newProducer(func(err error) { s.fail(s.final(err)) })
	return err
}

// final takes the mark off an error that might have passed: the producer has dropped its records.
func (s *directSink) final(err error) error {
	if err == nil {
		return nil
	}
	return finalError{fmt.Errorf("%s: %w", s.name, err)}
}

func (s *directSink) Write(ctx context.Context, r *kgo.Record) error {
	if err := s.admit(ctx, r); err != nil {
		return err
	}
	return s.final(s.producer.send(r))
}

func (*directSink) Prepare(context.Context, connect.BatchID) (recordBatch, error) {
	return recordBatch{}, nil
}

// Commit has records only from the checkpoint of a sink that was ExactlyOnce.
func (s *directSink) Commit(ctx context.Context, batch connect.Batch[recordBatch]) error {
	if len(batch.Value.Records) == 0 {
		return nil
	}
	err := s.sendBatch(ctx, s.producer, batch.Value)
	if s.producer.err() != nil {
		return s.final(s.producer.err())
	}
	return err
}

func (s *directSink) Sync(context.Context) error { return s.final(s.producer.flush()) }

// Close waits for what the last OnCommit hooks wrote or, for a moment, for what an abort has left.
func (s *directSink) Close() (err error) {
	if s.producer == nil {
		s.close()
		return nil
	}
	giveUp := time.AfterFunc(lastFlushTime, func() {
		s.endLife(fmt.Errorf("the Kafka broker has not taken the last records within %v", lastFlushTime))
	})
	if err = s.final(s.producer.flush()); s.run.Err() != nil {
		err = nil // the run has its error
	}
	giveUp.Stop()
	s.close()
	s.producer.close()
	return err
}

// A finalError matches what its cause does, but hides it from [errors.As], and so hides [connect.Transient].
type finalError struct{ error }

func (e finalError) Is(target error) bool { return errors.Is(e.error, target) }
