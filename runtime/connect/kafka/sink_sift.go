package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topoc-dev/topoc/runtime/connect"
)

// sift returns a batch's records without those that the broker refuses, which go to the user's
// handler. A refusal does not say which record is at fault, so this tries ever fewer at a time.
func (s *transactionalSink) sift(ctx context.Context, batch connect.Batch[recordBatch]) (kept []byte, _ error) {
	var rest []*kgo.Record
	if err := batch.Value.each(func(r *kgo.Record) error {
		rest = append(rest, cloneRecord(r))
		return nil
	}); err != nil {
		return nil, err
	}
	for n := (len(rest) + 1) / 2; len(rest) > 0; n = min(n, len(rest)) {
		var part batchBuilder
		for _, r := range rest[:n] {
			part.add(r)
		}
		switch err := s.try(ctx, laneOf(batch), recordBatch{Records: part.data}); {
		case err == nil:
			kept, rest, n = append(kept, part.data...), rest[n:], 2*n
		case !isRefusedByBroker(err):
			return nil, err
		case n > 1:
			n /= 2
		default:
			if err := s.leaveOut(rest[0], err); err != nil {
				return nil, err
			}
			rest = rest[1:]
		}
	}
	return kept, nil
}

// try sends records in a tenure of their own, which ends without a commit.
func (s *transactionalSink) try(ctx context.Context, l lane, records recordBatch) error {
	s.release()
	defer s.release()
	if err := s.hold(ctx, l); err != nil {
		return err
	}
	if err := s.tenure.begin(); err != nil {
		return err
	}
	if err := s.sendBatch(ctx, s.tenure.producer, records); err != nil {
		return err
	}
	return s.tenure.flush()
}
