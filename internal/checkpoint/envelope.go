package checkpoint

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/zeebo/xxh3"
)

// formatVersion is the format that is written. It and all before it can be read.
const formatVersion = 2

// A magic starts a stored object, and says what it is.
type magic string

const (
	manifestMagic magic = "topoc.mf"
	partMagic     magic = "topoc.pt"
	sharedMagic   magic = "topoc.sh"
	pointerMagic  magic = "topoc.lt"
)

const (
	magicSize    = 8
	checksumSize = 8
	headerSize   = magicSize + 4 + checksumSize
)

// ErrDamaged is wrapped by the errors for stored data that is missing or is not
// what was written. A failure to reach the data is not damage.
var ErrDamaged = errors.New("damaged")

// header has a checksum of its own, which tells a newer format from a flipped
// bit whatever that format puts after it.
func header(m magic, version uint32) []byte {
	return appendChecksum(binary.LittleEndian.AppendUint32([]byte(m), version))
}

func appendChecksum(b []byte) []byte { return binary.LittleEndian.AppendUint64(b, xxh3.Hash(b)) }

// cutChecksum undoes appendChecksum, for at least checksumSize bytes.
func cutChecksum(b []byte) (covered []byte, ok bool) {
	covered = b[:len(b)-checksumSize]
	return covered, xxh3.Hash(covered) == storedChecksum(b)
}

func storedChecksum(b []byte) uint64 { return binary.LittleEndian.Uint64(b[len(b)-checksumSize:]) }

func seal(m magic, body []byte) []byte {
	return appendChecksum(append(header(m, formatVersion), body...))
}

// unseal returns the body of an object, which shares its memory.
func unseal(m magic, object []byte) ([]byte, error) {
	if len(object) < headerSize {
		return nil, fmt.Errorf("%w: it is cut short", ErrDamaged)
	}
	if _, ok := cutChecksum(object[:headerSize]); !ok || magic(object[:magicSize]) != m {
		return nil, fmt.Errorf("%w: its header is wrong", ErrDamaged)
	}
	if version := binary.LittleEndian.Uint32(object[magicSize:]); version < 1 || version > formatVersion {
		return nil, fmt.Errorf("in checkpoint format %d, and this version of topoc reads only formats up to %d: use a newer one", version, formatVersion)
	}
	covered, ok := cutChecksum(object)
	if !ok || len(covered) < headerSize {
		return nil, fmt.Errorf("%w: its checksum does not match", ErrDamaged)
	}
	return covered[headerSize:], nil
}
