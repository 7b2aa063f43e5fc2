package kafka

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/topoc-dev/topoc/runtime/connect"
)

// A reader reads one partition.
type reader struct {
	source *source
	partition
	at   position
	feed *feed // nil until the leader is found, and after a setback

	// What Emit has yet to handle.
	setback *setback
	chunks  []chunk
	batch   rawBatch
	records []*kgo.Record // of batch

	sawEnd bool  // a chunk was the partition's last when it was fetched
	said   error // the latest ErrCaughtUp or ErrPending
}

func (r *reader) Fetch(ctx context.Context) error {
	if r.at.hasEnded() {
		return io.EOF
	}
	if r.sawEnd && r.said == nil {
		// Under steady input the feed may never be empty, and the job must still catch up.
		r.said = connect.ErrPending
		return r.said
	}
	err := r.fetch(ctx)
	if ofGroup, ok := errors.AsType[groupError](err); ok {
		return ofGroup
	} else if err == nil || errors.Is(err, connect.ErrCaughtUp) {
		return err
	}
	return fmt.Errorf("cannot read %v: %w", r.partition, err)
}

func (r *reader) fetch(ctx context.Context) (err error) {
	if r.feed == nil {
		if err := r.attach(ctx); err != nil || r.setback != nil {
			return err
		}
	}
	for {
		switch r.chunks, err = r.source.fetcher.take(r.feed); {
		case isAny(err, kerr.NotLeaderForPartition, kerr.FencedLeaderEpoch) && r.feed.stable.Load() >= 0:
			// A leader that has answered before has handed over, which is routine and worth no warning.
			r.detach()
			return r.fetch(ctx)
		case err != nil:
			return r.interpret(ctx, err)
		case len(r.chunks) > 0:
			r.sawEnd = r.sawEnd || r.chunks[len(r.chunks)-1].isLast
			return nil
		}
		select {
		case <-r.feed.changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// attach starts a feed from the partition's leader, unless it finds a setback.
func (r *reader) attach(ctx context.Context) error {
	topic, err := r.source.locator.locate(ctx, r.topic)
	if errors.Is(err, errTopicDeleted) {
		r.setback = newSetback(TopicDeleted, r.partition, r.at, r.at.TopicID, -1)
		return nil
	} else if err != nil {
		return err
	}
	i := slices.IndexFunc(topic.Partitions, func(p kmsg.MetadataResponseTopicPartition) bool { return p.Partition == r.index })
	switch isRemade := r.at.TopicID.differsFrom(topic.TopicID); {
	case isRemade && (i < 0 || r.at.End != nil):
		r.setback = newSetback(TopicRemade, r.partition, r.at, r.at.TopicID, -1)
	case isRemade:
		r.setback = newSetback(TopicRemade, r.partition, r.at, topic.TopicID, 0)
	case i < 0:
		return cause(kerr.UnknownTopicOrPartition)
	case topic.Partitions[i].Leader < 0:
		return cause(kerr.LeaderNotAvailable)
	case topic.Partitions[i].LeaderEpoch != noEpoch && topic.Partitions[i].LeaderEpoch < r.at.Epoch:
		return cause(kerr.UnknownLeaderEpoch) // a former leader would take the position for a truncation
	default:
		r.at.TopicID = topic.TopicID
		r.feed = newFeed(r.partition, r.at, topic.Partitions[i])
		r.source.fetcher.add(r.feed)
	}
	return nil
}

func (r *reader) detach() {
	if r.feed != nil {
		r.source.fetcher.remove(r.feed)
		r.feed = nil
	}
}

// interpret turns a feed's verdict into the result of Fetch.
func (r *reader) interpret(ctx context.Context, verdict error) error {
	if offset, hasDiverged := errors.AsType[divergence](verdict); hasDiverged {
		r.setback = newSetback(LogTruncated, r.partition, r.at, r.at.TopicID, int64(offset))
		return nil
	}
	switch {
	case errors.Is(verdict, kerr.OffsetOutOfRange):
		return r.findRange(ctx)
	case !errors.Is(verdict, connect.ErrCaughtUp):
		return cause(verdict)
	case r.at.End != nil: // a new leader takes a moment to learn how far the log is stable
		return connect.Transient(fmt.Errorf("it ends at offset %d, but went on to %d at the job's first start", r.at.Offset, *r.at.End))
	default:
		r.said = verdict
		return verdict
	}
}

// findRange finds out on which side of the partition's offsets the position is.
func (r *reader) findRange(ctx context.Context) error {
	starts, err := listOffsets(ctx, r.source.client, []partition{r.partition}, earliest)
	if err != nil {
		return err
	}
	ends, err := listOffsets(ctx, r.source.client, []partition{r.partition}, latest)
	switch start, end := starts[r.partition], ends[r.partition]; {
	case err != nil:
		return err
	case r.at.Offset < start:
		r.setback = newSetback(RecordsRemoved, r.partition, r.at, r.at.TopicID, start)
	case r.at.Offset > end:
		r.setback = newSetback(LogTruncated, r.partition, r.at, r.at.TopicID, end)
	default:
		return connect.Transient(kerr.OffsetOutOfRange)
	}
	return nil
}

func (r *reader) Wait(ctx context.Context) {
	for ctx.Err() == nil {
		left := r.source.fetcher.holdsFor(r.feed, r.said)
		if left <= 0 {
			return
		}
		select {
		case <-r.feed.changed:
		case <-time.After(left):
		case <-ctx.Done():
		}
	}
}

func (r *reader) Emit() (more bool, err error) {
	if r.setback != nil {
		return false, r.acceptSetback()
	}
	if r.batch == nil {
		if err := r.decodeBatch(); err != nil {
			return false, err
		}
	}
	if len(r.records) > 0 && r.records[0].Offset < r.at.limit() {
		// The user may change the record.
		offset, epoch := r.records[0].Offset, r.records[0].LeaderEpoch
		if err := r.source.deliver(r.records[0]); err != nil {
			return false, err
		}
		if r.at.Offset, r.at.Epoch, r.records = offset+1, epoch, r.records[1:]; len(r.records) > 0 {
			return true, nil
		}
	}
	// This passes over markers, aborted records, and what compaction has removed.
	if end, epoch := r.batch.end(); end > r.at.Offset {
		r.at.Offset, r.at.Epoch = min(end, r.at.limit()), epoch
	}
	if r.batch, r.records = nil, nil; len(r.chunks) == 0 || r.at.hasEnded() {
		r.chunks = nil
	}
	return r.chunks != nil, nil
}

// decodeBatch takes the next batch out of the chunks.
func (r *reader) decodeBatch() (err error) {
	c := &r.chunks[0]
	r.batch = firstBatch(c.batches)
	if r.records, err = r.source.decoder.decode(r.batch, r.partition, r.at.Offset); err != nil {
		return err
	}
	if len(r.records) > 0 && !c.isCommitted(r.records[0]) {
		r.records = nil
	}
	if c.batches = c.batches[len(r.batch):]; len(c.batches) == 0 {
		*c, r.chunks = chunk{}, r.chunks[1:]
	}
	return nil
}

func (r *reader) acceptSetback() error {
	if err := r.source.accept(r.setback.Loss); err != nil {
		return err
	}
	r.at, r.setback, r.sawEnd = r.setback.then, nil, false
	r.detach()
	return nil
}

func (r *reader) Position() position {
	if r.source.commitsEmitted {
		r.source.group.note(r.partition, r.at)
	}
	return r.at
}

func (r *reader) Extent() connect.Extent {
	if r.feed == nil {
		return r.at.extent(-1)
	}
	return r.at.extent(r.feed.stable.Load())
}

func (r *reader) Close() error {
	r.detach()
	return nil
}
