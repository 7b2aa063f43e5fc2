package transport

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/zeebo/xxh3"
)

const whole = hasPiece | firstPiece | lastPiece

// receiver returns worker 0 of 2, with no connection.
func receiver(t *testing.T, delivered *[]string) *Transport {
	tr, err := newTransport(Config{Prefix: prefix, Workers: 2, Deliver: func(_ int, m []byte) { *delivered = append(*delivered, string(m)) }})
	check(t, err)
	return tr
}

func TestPackets(t *testing.T) {
	piece := func(f flags, index uint64, text string) packet {
		return packet{flags: f, from: 1, position: index * cost([]byte(text)), piece: []byte(text)}
	}
	a, b := piece(whole, 0, "a"), piece(whole, 1, "b")
	for name, test := range map[string]struct {
		packets []packet
		want    []string
		err     error
	}{
		"duplicates":            {[]packet{a, a, b, a, b}, []string{"a", "b"}, nil},
		"a late status":         {[]packet{a, {from: 1}, b}, []string{"a", "b"}, nil},
		"pieces":                {[]packet{piece(hasPiece|firstPiece, 0, "a"), piece(hasPiece, 1, "b"), piece(hasPiece|lastPiece, 2, "c")}, []string{"abc"}, nil},
		"a gap":                 {[]packet{b, a, b}, nil, ErrBroken},
		"a status after a gap":  {[]packet{{from: 1, position: 1}}, nil, ErrBroken},
		"no beginning":          {[]packet{piece(hasPiece|lastPiece, 0, "a")}, nil, ErrDamaged},
		"from itself":           {[]packet{{from: 0}}, nil, ErrDamaged},
		"from nobody":           {[]packet{{from: 1 << 31}}, nil, ErrDamaged},
		"an ack of nothing":     {[]packet{{from: 1, ack: 1}}, nil, ErrDamaged},
		"an unknown flag":       {[]packet{{from: 1, flags: 0x80}}, nil, ErrDamaged},
		"a status with a piece": {[]packet{piece(0, 0, "a")}, nil, ErrDamaged},
	} {
		var got []string
		tr := receiver(t, &got)
		for _, p := range test.packets {
			tr.receive(p.encode(nil, tr.seed))
		}
		if err := context.Cause(tr.alive); !slices.Equal(got, test.want) || !errors.Is(err, test.err) {
			t.Errorf("%s: got %q and %v, want %q and %v", name, got, err, test.want, test.err)
		}
	}
}

func TestEveryChangeIsDamage(t *testing.T) {
	var got []string
	tr, p := receiver(t, &got), packet{flags: whole, from: 1, piece: []byte("message")}
	sound := p.encode(nil, tr.seed)
	damaged := [][]byte{
		p.encode(nil, checksumSeed("job.2", 0, 2)), p.encode(nil, checksumSeed(prefix, 1, 2)), p.encode(nil, checksumSeed(prefix, 0, 3)),
	}
	for bit := range 8 * len(sound) {
		flipped := bytes.Clone(sound)
		flipped[bit/8] ^= 1 << (bit % 8)
		damaged = append(damaged, flipped, sound[:bit/8])
	}
	for _, data := range damaged {
		wantError(t, tr.handle(data), ErrDamaged, "")
	}
	if check(t, tr.handle(sound)); len(got) != 1 {
		t.Errorf("delivered %q", got)
	}
}

// FuzzReceive repairs the checksums, to get at what lies behind them.
func FuzzReceive(f *testing.F) {
	f.Add(packet{flags: hasPiece | firstPiece, from: 1, piece: []byte("a")}.encode(nil, 0),
		packet{flags: hasPiece | lastPiece | wantsReply, from: 1, position: cost([]byte("a")), piece: []byte("b")}.encode(nil, 0))
	f.Add([]byte{}, make([]byte, headerSize))
	f.Fuzz(func(t *testing.T, first, second []byte) {
		var got []string
		tr := receiver(t, &got)
		for _, data := range [][]byte{first, second, first} {
			if data = bytes.Clone(data); len(data) >= checksumSize {
				binary.LittleEndian.PutUint64(data, xxh3.HashSeed(data[checksumSize:], tr.seed))
			}
			if err := tr.handle(data); err != nil && !errors.Is(err, ErrDamaged) && !errors.Is(err, ErrBroken) {
				t.Fatal(err)
			}
		}
		if delivered := len(strings.Join(got, "")); delivered > len(first)+len(second) {
			t.Errorf("%d bytes came out of %d", delivered, len(first)+len(second))
		}
	})
}
