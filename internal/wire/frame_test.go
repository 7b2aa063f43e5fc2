package wire

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"testing"
)

// frameOf encodes byte slices of random lengths, each followed by gap other bytes.
func frameOf(maxLength, gap int) (frame []byte, values [][]byte) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 2000 {
		value := bytes.Repeat([]byte{byte(i)}, random.IntN(maxLength+1))
		frame = append(binary.AppendUvarint(frame, uint64(len(value)+1)), value...)
		frame, values = append(frame, make([]byte, gap)...), append(values, value)
	}
	return frame, values
}

func TestSmallValuesOfAFrameShareCopiesOnlyIfTheyAreDense(t *testing.T) {
	for _, c := range []struct {
		name           string
		maxLength, gap int
		isDense        bool
	}{
		{"words", 10, 0, true},
		{"lines", maxShared + 20, 8, true},
		{"words among numbers", 10, 64, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			frame, want := frameOf(c.maxLength, c.gap)
			var d Decoder
			Adopt(&d, frame)
			got, widest := make([][]byte, len(want)), 0
			for i := range got {
				got[i], widest = d.Bytes(), max(widest, len(d.window))
				d.Next(c.gap)
			}
			if err := d.Finish(); err != nil {
				t.Fatal(err)
			}
			if widest > chunkSize || (widest == chunkSize) != c.isDense {
				t.Errorf("the widest copy has %d bytes", widest)
			}
			clear(frame)
			for i, value := range got {
				if !bytes.Equal(value, want[i]) || cap(value) != len(value) {
					t.Fatalf("value %d is %v with room for %d, want %v", i, value, cap(value), want[i])
				}
				clear(value) // which no later one may see
			}
		})
	}
}
