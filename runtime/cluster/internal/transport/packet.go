package transport

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/zeebo/xxh3"
)

// A packet is the payload of one NATS message: a piece of a message, or just
// the state of a link. Its header is, in little-endian order:
//
//	8 bytes  XXH3-64 of all that follows
//	1        flags
//	4        from
//	8        position
//	8        ack
//
// Positions are a link's sequence numbers. Each piece advances the position by
// its [cost], so the same numbers also measure the bytes in flight.
type packet struct {
	flags    flags
	from     uint32
	position uint64 // the cost of all the sender's earlier pieces
	ack      uint64 // the position up to which the sender has received
	piece    []byte
}

type flags uint8

const (
	hasPiece flags = 1 << iota
	firstPiece
	lastPiece
	heardYou   // the sender has had a packet from the receiver
	wantsReply // the sender waits for the handshake or for an acknowledgement
	goodbye    // the sender has closed, so its ack is final

	knownFlags = goodbye<<1 - 1
)

func (f flags) has(flag flags) bool { return f&flag != 0 }

const (
	checksumSize = 8
	headerSize   = checksumSize + 1 + 4 + 8 + 8
	// packetOverhead stands for the header, the subject and the client's
	// bookkeeping, so that a window bounds tiny messages too.
	packetOverhead = 256
)

func cost(piece []byte) uint64 { return uint64(len(piece)) + packetOverhead }

// checksumSeed makes a packet for another job, epoch or worker fail its checksum.
func checksumSeed(prefix string, to, workers int) uint64 {
	return xxh3.HashString(fmt.Sprintf("1 %s %d %d", prefix, to, workers))
}

// encode overwrites buffer, and returns it.
func (p packet) encode(buffer []byte, seed uint64) []byte {
	b := binary.LittleEndian.AppendUint64(buffer[:0], 0)
	b = append(b, byte(p.flags))
	b = binary.LittleEndian.AppendUint32(b, p.from)
	b = binary.LittleEndian.AppendUint64(b, p.position)
	b = binary.LittleEndian.AppendUint64(b, p.ack)
	b = append(b, p.piece...)
	binary.LittleEndian.PutUint64(b, xxh3.HashSeed(b[checksumSize:], seed))
	return b
}

// decode returns a packet that shares the memory of b.
func decode(b []byte, seed uint64) (packet, error) {
	if len(b) < headerSize {
		return packet{}, fmt.Errorf("it has only %d bytes", len(b))
	}
	if binary.LittleEndian.Uint64(b) != xxh3.HashSeed(b[checksumSize:], seed) {
		return packet{}, errors.New("its checksum does not match")
	}
	p := packet{
		flags:    flags(b[8]),
		from:     binary.LittleEndian.Uint32(b[9:]),
		position: binary.LittleEndian.Uint64(b[13:]),
		ack:      binary.LittleEndian.Uint64(b[21:]),
		piece:    b[headerSize:],
	}
	if p.flags.has(^knownFlags) || len(p.piece) > 0 && !p.flags.has(hasPiece) {
		return packet{}, fmt.Errorf("its flags %#x do not fit it", p.flags)
	}
	return p, nil
}
