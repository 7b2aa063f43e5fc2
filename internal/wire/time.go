package wire

import (
	"encoding/binary"
	"time"
)

// unixEpoch is 1970 in seconds since the zero time. Counting from the zero time
// gives it zero bytes, like every other zero value. The sums wrap just as
// package time's do, so no instant is out of range.
const unixEpoch = 62135596800

// AppendTime appends t's instant and its offset from UTC.
func AppendTime(b []byte, t time.Time) []byte {
	b = binary.LittleEndian.AppendUint64(b, uint64(t.Unix()+unixEpoch))
	b = binary.LittleEndian.AppendUint32(b, uint32(t.Nanosecond()))
	if t.Location() == time.UTC {
		return append(b, 0)
	}
	_, offset := t.Zone()
	return binary.AppendVarint(append(b, 1), int64(offset))
}

// Time reads a time. As with [time.Time.UnmarshalBinary], one that was not in
// UTC is in the local zone if that has its offset, and otherwise in a fixed one.
func (d *Decoder) Time() time.Time {
	seconds, nanos := d.Uint64(), d.Uint32()
	if nanos >= 1e9 {
		d.Fail(ErrTime)
	}
	t := time.Unix(int64(seconds)-unixEpoch, int64(nanos))
	if zoned := d.Bool(d.Uint8()); !zoned {
		return t.UTC()
	}
	zigzag := d.uvarint()
	offset := int64(zigzag>>1) ^ -int64(zigzag&1)
	if int64(int(offset)) != offset {
		d.Fail(ErrTime)
	}
	if _, local := t.Zone(); local == int(offset) {
		return t
	}
	return t.In(time.FixedZone("", int(offset)))
}
