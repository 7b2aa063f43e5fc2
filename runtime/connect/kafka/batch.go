package kafka

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Places in the header of a record batch. A message from before Kafka 0.11 has the first
// three, with the offset of its last record at the start.
const (
	lengthAt      = 8
	epochAt       = 12 // the length counts from here
	magicAt       = 16
	lastDeltaAt   = 23
	shortestBatch = 26
)

// A rawBatch is a record batch as the broker keeps it.
type rawBatch []byte

// firstBatch returns nil if data has no whole batch. A broker cuts off the last that it sends.
func firstBatch(data []byte) rawBatch {
	if len(data) < shortestBatch {
		return nil
	}
	size := epochAt + int64(binary.BigEndian.Uint32(data[lengthAt:]))
	if size < shortestBatch || size > int64(len(data)) {
		return nil
	}
	return rawBatch(data[:size])
}

// end returns the offset after the batch, which compaction does not change, and its leader epoch.
func (b rawBatch) end() (offset int64, epoch int32) {
	first := int64(binary.BigEndian.Uint64(b))
	if b[magicAt] < 2 || len(b) < lastDeltaAt+4 {
		return first + 1, noEpoch
	}
	return first + int64(binary.BigEndian.Uint32(b[lastDeltaAt:])) + 1, int32(binary.BigEndian.Uint32(b[epochAt:]))
}

type abortedTransaction = kmsg.FetchResponseTopicPartitionAbortedTransaction

// A chunk is the whole batches that one response had for a partition. They stay compressed
// until their turn comes, and are then decoded one by one.
type chunk struct {
	batches []byte
	isLast  bool // the partition had no more

	aborted  []abortedTransaction // that have yet to begin, by first offset
	aborting map[int64]bool       // the producers that are within one
}

// newChunk copies the batches, which would keep the whole response in memory.
func newChunk(batches []byte, aborted []abortedTransaction) chunk {
	c := chunk{batches: slices.Clone(batches), aborted: aborted}
	if len(aborted) > 0 {
		slices.SortFunc(aborted, func(a, b abortedTransaction) int { return cmp.Compare(a.FirstOffset, b.FirstOffset) })
		c.aborting = map[int64]bool{}
	}
	return c
}

// isCommitted is given a record of each batch in turn, and says whether the batch is for
// the user. franz-go can only tell that if it decodes a whole response at once.
func (c *chunk) isCommitted(r *kgo.Record) bool {
	for ; len(c.aborted) > 0 && c.aborted[0].FirstOffset <= r.Offset; c.aborted = c.aborted[1:] {
		c.aborting[c.aborted[0].ProducerID] = true
	}
	if r.Attrs.IsControl() {
		if isAbortMarker := len(r.Key) >= 4 && binary.BigEndian.Uint16(r.Key[2:]) == 0; isAbortMarker {
			delete(c.aborting, r.ProducerID)
		}
		return false
	}
	return !r.Attrs.IsTransactional() || !c.aborting[r.ProducerID]
}

type batchDecoder struct {
	decompressor kgo.Decompressor
	skipsCRC     bool
}

// decode returns a batch's records from an offset on, with transaction markers and aborted ones.
func (d batchDecoder) decode(b rawBatch, p partition, from int64) ([]*kgo.Record, error) {
	options := kgo.ProcessFetchPartitionOpts{
		Topic: p.topic, Partition: p.index, Offset: from, KeepControlRecords: true, DisableCRCValidation: d.skipsCRC,
	}
	decoded, next := kgo.ProcessFetchPartition(options, &kmsg.FetchResponseTopicPartition{Partition: p.index, RecordBatches: b}, d.decompressor, nil)
	if end, _ := b.end(); decoded.Err == nil && next < end && b[magicAt] >= 2 {
		decoded.Err = errors.New("it has fewer records than it says")
	}
	if _, isTooLarge := errors.AsType[*kgo.ErrDecompressTooLarge](decoded.Err); isTooLarge {
		return nil, fmt.Errorf("the batch at offset %d of %v is larger than kgo.MaxDecompressBatchBytes allows", from, p)
	} else if decoded.Err != nil {
		return nil, fmt.Errorf("the batch at offset %d of %v is damaged: %w", from, p, decoded.Err)
	}
	return decoded.Records, nil
}
