package text

import (
	"context"
	"errors"
	"io"
	"sync"
)

const (
	chunkSize = 64 << 10
	// longChunkSize spreads the cost of a Fill, which spouts run on another goroutine.
	longChunkSize = 4 * chunkSize
	// restSize is the room that a pooled buffer has for an unfinished record.
	restSize = chunkSize / 8
)

type buffer [restSize + chunkSize]byte

var bufferPool = sync.Pool{New: func() any { return new(buffer) }}

// Release gives up the buffer of an idle reader, unless much text is pending. It
// invalidates the lines returned so far, and reading can go on.
func (r *Reader) Release() {
	if rest := len(r.buf) - r.start; rest <= restSize && rest < cap(r.buf) {
		r.moveTo(make([]byte, 0, rest), nil)
	}
}

// Fill reads once. It invalidates the lines returned so far.
func (r *Reader) Fill(ctx context.Context) error {
	if r.err != nil || r.eof {
		return r.err
	}
	chunk := chunkSize
	// Many followed files are open at once, so those keep to the pooled buffers.
	if !r.config.Follow && r.mark.Offset >= 4*longChunkSize {
		chunk = longChunkSize
	}
	r.makeRoom(chunk)
	n, err := r.source.read(ctx, r.buf[len(r.buf):len(r.buf)+chunk])
	r.buf = r.buf[:len(r.buf)+n]
	r.encoding, r.mark.Encoding = r.source.encoding(), ""
	if r.encoding != namedUTF8.name {
		r.mark.Encoding = r.encoding
	}
	r.checkAhead()
	switch {
	case errors.Is(err, io.EOF):
		r.eof = true
	case n == 0:
		return err
	case !errors.Is(err, ErrWait):
		r.err = err
	}
	return nil
}

// makeRoom drops the accepted text, and fits the buffer to the rest and a chunk.
func (r *Reader) makeRoom(chunk int) {
	rest := len(r.buf) - r.start
	switch need := rest + chunk; {
	case need <= cap(r.buf) && need >= cap(r.buf)/4:
		if r.start > 0 {
			r.moveTo(r.buf[:0], r.pooled)
		}
	case need <= len(buffer{}):
		pooled := bufferPool.Get().(*buffer)
		r.moveTo(pooled[:0], pooled)
	default:
		r.moveTo(make([]byte, 0, need+max(min(rest, r.config.Limit-rest), restSize)), nil)
	}
}

// moveTo makes buf the buffer, with the text that has not been accepted.
func (r *Reader) moveTo(buf []byte, pooled *buffer) {
	r.sum()
	r.buf = append(buf, r.buf[r.start:]...)
	if r.pooled != nil && r.pooled != pooled {
		bufferPool.Put(r.pooled)
	}
	r.pooled = pooled
	r.cursor, r.scanned, r.lf, r.cr = r.cursor-r.start, r.scanned-r.start, r.lf-r.start, r.cr-r.start
	r.checked = max(r.checked-r.start, 0)
	r.start, r.summed, r.window = 0, 0, window{}
}
