package kafka

import (
	"encoding/binary"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// A recordBatch is what a checkpoint holds of a sink.
//
// Records follow one another, each as its topic, time, key, value, number of headers,
// and each header's key and value. A number is a uvarint. Bytes come after their length
// plus one, and nil is 0. The topic is nil if it is that of the record before. The
// time is in Unix milliseconds plus one, or 0 for none.
type recordBatch struct {
	CommitTopic string `json:"commitTopic,omitempty"`
	Records     []byte `json:"records,omitempty"`
}

// A batchBuilder makes the Records of a [recordBatch].
type batchBuilder struct {
	data      []byte
	lastTopic string
	lastSize  int // of the batch before, which the next is likely to reach
}

func (b *batchBuilder) add(r *kgo.Record) {
	data := b.data
	if data == nil {
		data = make([]byte, 0, b.lastSize+b.lastSize/8)
	}
	if r.Topic == b.lastTopic {
		data = append(data, 0)
	} else {
		data, b.lastTopic = appendText(data, r.Topic), r.Topic
	}
	var millis uint64
	if !r.Timestamp.IsZero() {
		millis = uint64(r.Timestamp.UnixMilli()) + 1
	}
	data = appendNullable(appendNullable(binary.AppendUvarint(data, millis), r.Key), r.Value)
	data = binary.AppendUvarint(data, uint64(len(r.Headers)))
	for _, h := range r.Headers {
		data = appendNullable(appendText(data, h.Key), h.Value)
	}
	b.data = data
}

func (b *batchBuilder) take() []byte {
	data := b.data
	*b = batchBuilder{lastSize: len(data)}
	return data
}

func appendText(dst []byte, text string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))+1), text...)
}

func appendNullable(dst, field []byte) []byte {
	if field == nil {
		return append(dst, 0)
	}
	return append(binary.AppendUvarint(dst, uint64(len(field))+1), field...)
}

var errDamagedBatch = errors.New("the records in the checkpoint are damaged")

// each calls visit with one record after another, which is valid until it returns.
func (b recordBatch) each(visit func(*kgo.Record) error) error {
	in := batchCursor{rest: b.Records}
	var r kgo.Record
	for len(in.rest) > 0 {
		if topic := in.field(); topic != nil {
			r.Topic = string(topic)
		}
		r.Timestamp = time.Time{}
		if millis := in.number(); millis > 0 {
			r.Timestamp = time.UnixMilli(int64(millis - 1))
		}
		r.Key, r.Value, r.Headers = in.field(), in.field(), r.Headers[:0]
		for n := in.number(); n > 0 && !in.damaged; n-- {
			r.Headers = append(r.Headers, kgo.RecordHeader{Key: in.headerKey(), Value: in.field()})
		}
		if in.damaged {
			return errDamagedBatch
		}
		if err := visit(&r); err != nil {
			return err
		}
	}
	return nil
}

type batchCursor struct {
	rest       []byte
	damaged    bool
	headerKeys map[string]string // few as a rule, and so not made again for each record
}

func (c *batchCursor) number() uint64 {
	n, size := binary.Uvarint(c.rest)
	if size <= 0 {
		c.damaged = true
		return 0
	}
	c.rest = c.rest[size:]
	return n
}

func (c *batchCursor) field() (field []byte) {
	switch n := c.number(); {
	case n == 0:
	case n-1 > uint64(len(c.rest)):
		c.damaged = true
	default:
		field, c.rest = c.rest[:n-1], c.rest[n-1:]
	}
	return field
}

func (c *batchCursor) headerKey() string {
	field := c.field()
	key, ok := c.headerKeys[string(field)]
	if !ok {
		if key = string(field); c.headerKeys == nil {
			c.headerKeys = map[string]string{}
		}
		c.headerKeys[key] = key
	}
	return key
}
