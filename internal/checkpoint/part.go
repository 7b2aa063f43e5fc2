package checkpoint

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"

	"github.com/zeebo/xxh3"

	"github.com/topoc-dev/topoc/internal/wire"
)

// WritePart stores one worker's sections for a checkpoint, without copying
// their data. The part counts for nothing until a manifest lists it.
func WritePart(ctx context.Context, s Store, id uint64, worker int, sections []Section) (Part, error) {
	chunks := [][]byte{header(partMagic, formatVersion)}
	for _, section := range sections {
		chunks = append(chunks, sectionHeader(section), section.Data)
	}
	hash, size := xxh3.New(), int64(checksumSize)
	for _, chunk := range chunks {
		_, _ = hash.Write(chunk) // never fails
		size += int64(len(chunk))
	}
	sum := hash.Sum64()
	name, err := s.PutPart(ctx, id, worker, append(chunks, binary.LittleEndian.AppendUint64(nil, sum)))
	if err != nil {
		return Part{}, err
	}
	return Part{Name: name, Size: size, Checksum: formatChecksum(sum)}, nil
}

func formatChecksum(sum uint64) string { return fmt.Sprintf("%016x", sum) }

func sectionHeader(s Section) []byte {
	b := []byte{byte(s.Kind)}
	for _, name := range []string{s.Component, s.State} {
		b = append(binary.AppendUvarint(b, uint64(len(name))), name...)
	}
	for _, n := range []int{s.Task, s.Count, len(s.Data)} {
		b = binary.LittleEndian.AppendUint64(b, uint64(n))
	}
	return b
}

// decodeSections returns those of a part or a shared file, which share the memory of object.
func decodeSections(m magic, want Part, object []byte) ([]Section, error) {
	body, err := unseal(m, object)
	switch {
	case int64(len(object)) != want.Size:
		return nil, fmt.Errorf("%w: it has %d bytes instead of %d", ErrDamaged, len(object), want.Size)
	case err != nil:
		return nil, err
	case formatChecksum(storedChecksum(object)) != want.Checksum:
		return nil, fmt.Errorf("%w: it is not the one that the manifest lists", ErrDamaged)
	}
	var d wire.Decoder
	var sections []Section
	for d.Reset(body); d.Len() > 0; {
		s := Section{Kind: SectionKind(d.Uint8()), Component: d.Text(), State: d.Text(), Task: readInt(&d), Count: readInt(&d)}
		if data := d.Next(readInt(&d)); len(data) > 0 {
			s.Data = data[:len(data):len(data)]
		}
		sections = append(sections, s)
	}
	if err := d.Finish(); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return sections, nil
}

func readInt(d *wire.Decoder) int {
	n := d.Uint64()
	if n > math.MaxInt {
		d.Fail(fmt.Errorf("the number %d is too large", n))
		return 0
	}
	return int(n)
}
