package checkpoint

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
)

const (
	// A run of cutBytes or more is cut at each sixteenth of all hashes. So a merge can take
	// a piece of a task's state, and a worker finds its own after a change of parallelism.
	cutBytes   = 2 << 20
	sixteenths = 16
	// For the same reasons, a shorter run of changes to a share of largeBytes is cut at each quarter.
	largeBytes = 16 << 20
	quarters   = 4
	// A file is all in memory while it is written or read.
	minFileBytes, maxFileBytes = 512 << 10, 4 << 20
	// A manifest notes the size of an entry from largeEntryBytes.
	largeEntryBytes = 1 << 10
)

// A fileWriter stores a run of sections, all of one state and one range, as shared files.
type fileWriter struct {
	store      Store
	checkpoint uint64
	keys       *splitter
	span       Range
	pieces     int // of all hashes
	cells      []cell
	fileBytes  int // at which a file ends
	roomBytes  int // with which it begins
	files      []File
}

// A cell is the file that is being filled for one range.
type cell struct {
	File
	data *[]byte // nil until it has an entry
	// The open section.
	kind         SectionKind
	count, start int
}

// newFileWriter takes guesses at the bytes to come, and at those of all live entries of the span.
func newFileWriter(s Store, checkpoint uint64, l Layout, span Range, expected, whole int) *fileWriter {
	w := &fileWriter{store: s, checkpoint: checkpoint, keys: newSplitter(l), span: span, pieces: 1}
	switch {
	case !l.isHashed():
	case expected >= cutBytes:
		w.pieces = sixteenths
	case expected >= 2*repeatedBytes && whole >= largeBytes:
		w.pieces = quarters
	}
	for _, r := range cut(span, w.pieces) {
		w.cells = append(w.cells, cell{File: File{Range: r}})
	}
	// All cells together hold about an eighth of the run.
	w.fileBytes = min(max(expected/8/len(w.cells), minFileBytes), maxFileBytes)
	if expected < cutBytes {
		w.fileBytes = max(w.fileBytes, (expected+expected/8)/len(w.cells))
	}
	w.roomBytes = min(w.fileBytes+2*sectionBytes, 2*expected/len(w.cells))
	return w
}

// cut divides a range at the bounds between equal pieces of all hashes.
func cut(span Range, pieces int) (ranges []Range) {
	for i := taskOf(span.First, pieces); i <= taskOf(span.Last, pieces); i++ {
		piece := TaskRange(i, pieces)
		ranges = append(ranges, Range{max(piece.First, span.First), min(piece.Last, span.Last)})
	}
	return ranges
}

// add does not keep the section's data.
func (w *fileWriter) add(ctx context.Context, s Section) error {
	if err := w.deal(s); err != nil {
		return err
	}
	for i := range w.cells {
		c := &w.cells[i]
		if c.data == nil {
			continue
		}
		// Only additions can join the section before, in which no key may come twice.
		if c.kind != Added || len(*c.data)-c.start >= sectionBytes {
			c.endSection()
		}
		if len(*c.data) >= w.fileBytes {
			if err := w.put(ctx, c); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *fileWriter) deal(s Section) error {
	if !w.keys.isHashed() {
		w.cells[0].add(s.Kind, s.Data, s.Count, w.roomBytes)
		return nil
	}
	first := taskOf(w.span.First, w.pieces)
	for e := range w.keys.entries(s) {
		if !w.span.has(e.hash) { // a restore could pass it over
			return fmt.Errorf("it has the key %x, which is another task's", e.identity)
		}
		w.cells[taskOf(e.hash, w.pieces)-first].add(s.Kind, e.data, 1, w.roomBytes)
	}
	return w.keys.err()
}

var unnamedHeader = sectionHeader(Section{})

func (c *cell) add(kind SectionKind, entries []byte, count, roomBytes int) {
	if c.data == nil {
		c.data = fileBuffers.Get().(*[]byte)
		*c.data = append(slices.Grow((*c.data)[:0], roomBytes), header(sharedMagic, formatVersion)...)
	}
	if c.count == 0 || c.kind != kind {
		c.endSection()
		*c.data = append(*c.data, unnamedHeader...)
		c.kind, c.start = kind, len(*c.data)
	}
	*c.data, c.count = append(*c.data, entries...), c.count+count
	// Of many entries, all but the last have less than sectionBytes together.
	if size := max(len(entries)/count, len(entries)-sectionBytes); kind == Added && size >= largeEntryBytes {
		c.Largest = max(c.Largest, int64(size))
	}
}

// endSection fills in the header of the open section.
func (c *cell) endSection() {
	if c.count == 0 {
		return
	}
	data, size := *c.data, len(*c.data)-c.start
	data[c.start-len(unnamedHeader)] = byte(c.kind)
	binary.LittleEndian.PutUint64(data[c.start-16:], uint64(c.count))
	binary.LittleEndian.PutUint64(data[c.start-8:], uint64(size))
	switch c.kind {
	case Added:
		c.Added, c.AddedBytes = c.Added+c.count, c.AddedBytes+int64(size)
	case Changed:
		c.Changed += c.count
	default:
		c.Deleted += c.count
	}
	c.count = 0
}

func (w *fileWriter) put(ctx context.Context, c *cell) (err error) {
	c.endSection()
	*c.data = appendChecksum(*c.data)
	c.Size, c.Checksum = int64(len(*c.data)), formatChecksum(storedChecksum(*c.data))
	if c.Name, err = w.store.PutFile(ctx, w.checkpoint, *c.data); err != nil {
		return err
	}
	fileBuffers.Put(c.data)
	w.files, *c = append(w.files, c.File), cell{File: File{Range: c.Range}}
	return nil
}

// finish returns the files, oldest first.
func (w *fileWriter) finish(ctx context.Context) ([]File, error) {
	for i := range w.cells {
		if c := &w.cells[i]; c.data != nil {
			if err := w.put(ctx, c); err != nil {
				return nil, err
			}
		}
	}
	return w.files, nil
}
