package kafka

import (
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/topoc-dev/topoc/runtime/connect"
)

// A feed is what has been fetched for one reader. It does no I/O.
type feed struct {
	partition
	topicID             topicID
	leader, leaderEpoch int32
	limit               int64 // the first offset that is not wanted
	changed             chan struct{}
	stable              atomic.Int64 // the last stable offset, or -1

	// The fetcher's lock guards the rest.
	next      int64 // the offset after chunks
	lastEpoch int32 // of the batch before next
	chunks    []chunk
	buffered  int // bytes in chunks
	err       error

	isReaderBusy       bool // with the chunks that it took last
	hasOpenTransaction bool
	asked, heard, fed  time.Time
	// isQuiet says that asking again at once would find nothing, and isPolled that a long poll has it.
	isQuiet, isPolled bool
	// batchSize is how many bytes to ask for at least, since a broker sends no batch that is larger.
	batchSize int
}

// A divergence says that the broker's log is not the one that was read, from an offset on.
type divergence int64

func (divergence) Error() string { return "the partition's log has diverged" }

func newFeed(p partition, at position, where kmsg.MetadataResponseTopicPartition) *feed {
	f := &feed{
		partition: p, topicID: at.TopicID, leader: where.Leader, leaderEpoch: where.LeaderEpoch,
		limit: at.limit(), changed: make(chan struct{}, 1), next: at.Offset, lastEpoch: at.Epoch,
	}
	f.stable.Store(-1)
	return f
}

func (f *feed) notify() {
	select {
	case f.changed <- struct{}{}:
	default:
	}
}

func (f *feed) fail(err error) {
	if f.err == nil {
		f.err = err
	}
	f.notify()
}

// isFull says that nothing more is to be fetched for now. Batches that exceed the share
// are not fetched ahead, so that each of many partitions holds only one.
func (f *feed) isFull(share int) bool {
	return 2*f.buffered >= share || f.isReaderBusy && f.batchSize > share
}

// verdict is what to tell a reader that has taken every chunk. It is nil while more is to
// come, and also while the broker is silent, which must not pass for the partition's end.
func (f *feed) verdict() error {
	switch {
	case f.err != nil:
		return f.err
	case time.Since(f.heard) >= overdue || f.next < f.stable.Load():
		return nil
	case f.hasOpenTransaction:
		return connect.ErrPending // its records would be late if the partition became idle
	default:
		return connect.ErrCaughtUp
	}
}

// noteEnd takes from an answer how far the partition goes.
func (f *feed) noteEnd(answer *kmsg.FetchResponseTopicPartition) {
	if answer.ErrorCode == 0 && answer.LastStableOffset >= f.stable.Load() {
		f.stable.Store(answer.LastStableOffset)
		f.hasOpenTransaction = answer.HighWatermark > answer.LastStableOffset
	}
}

// receive takes the answer to a request for size bytes from f.next on. isBlank says that
// the response had no records for any partition, so that no limit has kept these out.
func (f *feed) receive(answer *kmsg.FetchResponseTopicPartition, size int, isBlank bool) {
	if answer.ErrorCode != 0 {
		f.fail(kerr.ErrorForCode(answer.ErrorCode))
		return
	} else if end := answer.DivergingEpoch.EndOffset; end >= 0 {
		f.fail(divergence(min(end, f.next)))
		return
	}
	defer f.notify()
	f.noteEnd(answer)
	f.heard = time.Now()

	data, from, whole, largest := answer.RecordBatches, f.next, 0, 0
	for batch := firstBatch(data); batch != nil; batch = firstBatch(data[whole:]) {
		if end, epoch := batch.end(); end > f.next {
			f.next, f.lastEpoch = end, epoch
		}
		whole, largest = whole+len(batch), max(largest, len(batch))
	}
	isAtEnd := f.next >= f.stable.Load()
	f.isQuiet = isAtEnd || isBlank
	if f.next > from {
		c := newChunk(data[:whole], answer.AbortedTransactions)
		c.isLast = isAtEnd
		f.chunks, f.buffered, f.batchSize, f.fed = append(f.chunks, c), f.buffered+whole, largest, f.heard
	} else if !f.isQuiet {
		f.batchSize = 2 * size
	}
}
