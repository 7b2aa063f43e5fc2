package remote

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/topoc-dev/topoc/internal/wire"
	"github.com/topoc-dev/topoc/runtime/internal/link"
)

// ErrDamagedMessage is wrapped by the error for bytes that no worker of the job
// can have sent.
var ErrDamagedMessage = errors.New("damaged message")

// A message between workers is a series of records, each a kind byte and then
// little-endian fields. Messages are never stored.
const (
	recordFrame     = iota + 1 // link u64, tuples u32, length u64, the tuples
	recordBarrier              // link u64, round u64, checkpoint u64, actions u8
	recordCredit               // link u64, tuples u32, bytes u64, grant u32
	recordControl              // length u64, the host's own bytes
	recordWatermark            // link u64, watermark i64, greatest i64
	recordOrigin               // link u64, length u64, the origin
)

const frameHeaderBytes = 1 + 8 + 4 + 8

var le = binary.LittleEndian

// A frame is a run of one link's tuples, encoded.
type frame struct {
	tuples int
	data   []byte
}

// A credit says that some frames have been handled, and how many tuples the link may hold now.
type credit struct {
	link          uint64
	tuples, bytes int
	grant         int
}

func putFrameHeader(record []byte, id uint64, tuples int) {
	le.AppendUint64(le.AppendUint32(le.AppendUint64(append(record[:0], recordFrame), id), uint32(tuples)), uint64(len(record)-frameHeaderBytes))
}

func appendBarrier(b []byte, id uint64, barrier link.Barrier) []byte {
	b = le.AppendUint64(append(b, recordBarrier), id)
	return append(le.AppendUint64(le.AppendUint64(b, barrier.Round), barrier.Checkpoint), barrier.Actions)
}

func appendWatermark(b []byte, id uint64, at, greatest int64) []byte {
	return le.AppendUint64(le.AppendUint64(le.AppendUint64(append(b, recordWatermark), id), uint64(at)), uint64(greatest))
}

func appendOrigin(b []byte, id uint64, origin string) []byte {
	return append(le.AppendUint64(le.AppendUint64(append(b, recordOrigin), id), uint64(len(origin))), origin...)
}

func (c credit) append(b []byte) []byte {
	b = le.AppendUint32(le.AppendUint64(append(b, recordCredit), c.link), uint32(c.tuples))
	return le.AppendUint32(le.AppendUint64(b, uint64(c.bytes)), uint32(c.grant))
}

func appendControl(b, record []byte) []byte {
	return append(le.AppendUint64(append(b, recordControl), uint64(len(record))), record...)
}

// Receive hands out the records of a message, which it keeps. Tuples are decoded
// later, by the task that gets them. It never blocks, and calls must not overlap.
func (p *Peer) Receive(message []byte) error {
	var d wire.Decoder
	d.Reset(message)
	p.bytesReceived.Add(uint64(len(message)))
	for d.Len() > 0 {
		switch kind := d.Uint8(); kind {
		case recordFrame:
			p.receiveFrame(&d, len(message))
		case recordBarrier:
			p.receiveBarrier(&d)
		case recordCredit:
			p.receiveCredit(&d)
		case recordWatermark:
			p.receiveWatermark(&d)
		case recordOrigin:
			p.receiveOrigin(&d)
		case recordControl:
			if err := p.host.OnControl(d.Next(readLength(&d))); err != nil {
				d.Fail(err)
			}
		default:
			d.Fail(fmt.Errorf("unknown record %d", kind))
		}
	}
	if err := d.Finish(); err != nil {
		return fmt.Errorf("%w: %w", ErrDamagedMessage, err)
	}
	return nil
}

func (p *Peer) receiveFrame(d *wire.Decoder, messageLength int) {
	q := readLink(d, p.incoming)
	f := frame{tuples: readCount(d), data: d.Next(readLength(d))}
	if d.Err() != nil {
		return
	}
	if len(f.data) < messageLength/2 {
		f.data = bytes.Clone(f.data) // or a slow link would hold on to the whole message
	}
	q.push(f)
}

func (p *Peer) receiveBarrier(d *wire.Decoder) {
	q := readLink(d, p.incoming)
	if b := (link.Barrier{Round: d.Uint64(), Checkpoint: d.Uint64(), Actions: d.Uint8()}); !p.host.CanFollow(b) {
		d.Fail(errors.New("an impossible barrier"))
	} else if d.Err() == nil {
		q.sender.PlaceBarrier(b)
	}
}

func (p *Peer) receiveWatermark(d *wire.Decoder) {
	q := p.readTimedLink(d)
	if at, greatest := int64(d.Uint64()), int64(d.Uint64()); d.Err() == nil {
		q.watermark.Greatest.Set(greatest)
		q.watermark.Set(at)
	}
}

func (p *Peer) receiveOrigin(d *wire.Decoder) {
	q := p.readTimedLink(d)
	if origin := d.Next(readLength(d)); d.Err() == nil {
		q.sender.SetOrigin(string(origin))
	}
}

func (p *Peer) readTimedLink(d *wire.Decoder) *frameQueue {
	q := readLink(d, p.incoming)
	if q != nil && q.watermark == nil {
		d.Fail(errors.New("event time on a link that is not timed"))
	}
	return q
}

func (p *Peer) receiveCredit(d *wire.Decoder) {
	o := readLink(d, p.outgoing)
	if c := (credit{tuples: readCount(d), bytes: readLength(d), grant: readCount(d)}); d.Err() == nil {
		c.link = o.id
		p.takeCredit(c)
	}
}

func readLink[End any](d *wire.Decoder, links map[uint64]*End) *End {
	id := d.Uint64()
	if links[id] == nil {
		d.Fail(fmt.Errorf("unknown link %d", id))
	}
	return links[id]
}

// readCount reads a number of tuples.
func readCount(d *wire.Decoder) int {
	n := d.Uint32()
	if n == 0 || n > link.MaxTuples {
		d.Fail(fmt.Errorf("a count of %d tuples", n))
		return 0
	}
	return int(n)
}

func readLength(d *wire.Decoder) int { return int(min(d.Uint64(), math.MaxInt)) }
