package engine

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"github.com/topoc-dev/topoc/internal/wire"
)

// ErrDamagedMessage is wrapped by the error for bytes that no worker of the job
// can have sent.
var ErrDamagedMessage = errors.New("damaged message")

// A message between workers is a series of records, each a kind byte and then
// little-endian fields. Messages are never stored.
const (
	recordFrame   = iota + 1 // link u64, tuples u32, length u64, the tuples
	recordMark               // link u64, wave u64, checkpoint u64, action u8
	recordCredit             // link u64, tuples u32, bytes u64, grant u32
	recordControl            // length u64, a control as JSON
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

// A control has one of its fields.
type control struct {
	Command  *command `json:",omitempty"`
	Report   *report  `json:",omitempty"`
	AskShare bool     `json:",omitempty"`
	Share    *share   `json:",omitempty"`
}

func putFrameHeader(record []byte, link uint64, tuples int) {
	le.AppendUint64(le.AppendUint32(le.AppendUint64(append(record[:0], recordFrame), link), uint32(tuples)), uint64(len(record)-frameHeaderBytes))
}

func appendMark(b []byte, link uint64, m mark) []byte {
	b = le.AppendUint64(append(b, recordMark), link)
	return append(le.AppendUint64(le.AppendUint64(b, m.Wave), m.Checkpoint), byte(m.Do))
}

func (c credit) append(b []byte) []byte {
	b = le.AppendUint32(le.AppendUint64(append(b, recordCredit), c.link), uint32(c.tuples))
	return le.AppendUint32(le.AppendUint64(b, uint64(c.bytes)), uint32(c.grant))
}

func (c control) append(b []byte) []byte {
	text, _ := json.Marshal(c) // plain numbers and strings cannot fail
	return append(le.AppendUint64(append(b, recordControl), uint64(len(text))), text...)
}

// receive hands out the records of a message. Tuples are decoded later, by the
// task that gets them.
func (p *peer) receive(message []byte) error {
	var d wire.Decoder
	d.Reset(message)
	p.bytesReceived.Add(uint64(len(message)))
	for d.Len() > 0 {
		switch kind := d.Uint8(); kind {
		case recordFrame:
			p.receiveFrame(&d, len(message))
		case recordMark:
			q := linkOf(&d, p.incoming)
			if m := (mark{Wave: d.Uint64(), Checkpoint: d.Uint64(), Do: action(d.Uint8())}); !p.x.canFollow(m) {
				d.Fail(errors.New("an impossible mark"))
			} else if d.Err() == nil {
				q.port.place(m)
			}
		case recordCredit:
			end := linkOf(&d, p.outgoing)
			if c := (credit{tuples: count(&d), bytes: length(&d), grant: count(&d)}); d.Err() == nil {
				c.link = end.id
				p.takeCredit(c)
			}
		case recordControl:
			var c control
			if err := json.Unmarshal(d.Next(length(&d)), &c); err != nil {
				d.Fail(err)
			} else if err := p.receiveControl(c); err != nil {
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

func (p *peer) receiveFrame(d *wire.Decoder, messageLength int) {
	q := linkOf(d, p.incoming)
	f := frame{tuples: count(d), data: d.Next(length(d))}
	if d.Err() != nil {
		return
	}
	if len(f.data) < messageLength/2 {
		f.data = bytes.Clone(f.data) // or a slow link would hold on to the whole message
	}
	q.push(f)
}

func linkOf[L any](d *wire.Decoder, links map[uint64]*L) *L {
	id := d.Uint64()
	if links[id] == nil {
		d.Fail(fmt.Errorf("unknown link %d", id))
	}
	return links[id]
}

// count reads a number of tuples.
func count(d *wire.Decoder) int {
	n := d.Uint32()
	if n == 0 || n > deepLink*maxBatchTuples {
		d.Fail(fmt.Errorf("a count of %d tuples", n))
		return 0
	}
	return int(n)
}

func length(d *wire.Decoder) int { return int(min(d.Uint64(), math.MaxInt)) }
