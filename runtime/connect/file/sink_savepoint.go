package file

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"os"
	"strconv"
	"strings"
)

// addsToAbandoned says that a file which no checkpoint describes may have the rows of a future
// that the job has gone back from. That includes those of tasks that a later rescale brings back.
func (t sinkTarget) addsToAbandoned() bool {
	if len(t.start.Restored) > 0 {
		return t.start.Branch != ""
	}
	return t.start.FromSavepoint && !t.overwrite
}

// takeOver opens a file to add to whatever rows it has. The last may be torn.
func (t sinkTarget) takeOver(part sinkPart, header string, flags int) (*stagedFile, error) {
	output, err := t.openFile(t.pathOf(part), flags, false)
	if err != nil {
		return nil, err
	}
	f := t.newStagedFile(output)
	f.published, f.next = output.sizeAtOpen(), outputState{Part: part, Header: header}
	isMadeUp, err := f.survey()
	if err != nil {
		return nil, errors.Join(err, output.close())
	}
	if isMadeUp {
		t.task.Logger().Warn("the last row of the output is cut short, and its rest is not staged; the next rows follow on a new line", "path", output.path)
	}
	f.next.Size, f.next.CRC = f.published+int64(len(f.rest)), crc32.Update(f.next.CRC, outputCRC, f.rest)
	return f, nil
}

// survey reads the file for its checksum, and finds the rest of a torn row or makes one up.
func (f *stagedFile) survey() (isMadeUp bool, err error) {
	header := f.next.Header
	head := make([]byte, min(int64(len(header)), f.published))
	if _, err := f.output.ReadAt(head, 0); err != nil {
		return false, err
	} else if !strings.HasPrefix(header, string(head)) {
		return false, fmt.Errorf("%s does not start with the header %q; move it away, and the sink starts a new file", f.output.path, header)
	}
	sum, row := crc32.New(outputCRC), rowTracker{hasQuotes: header != ""}
	if _, err := io.Copy(io.MultiWriter(sum, &row), io.NewSectionReader(f.output, 0, f.published)); err != nil {
		return false, err
	}
	switch f.next.CRC = sum.Sum32(); {
	case !row.isOpen:
	case len(head) < len(header):
		f.rest = []byte(header[len(head):])
	default:
		if f.rest, err = f.stagedRest(row); err == nil && f.rest == nil {
			f.rest, isMadeUp = row.end(), true
		}
	}
	return isMadeUp, err
}

// stagedRest returns the rest of the row from the staging file whose publishing was cut off, or nil.
func (f *stagedFile) stagedRest(row rowTracker) (rest []byte, _ error) {
	entries, err := f.disk.list(f.folder.path)
	for i := 0; i < len(entries) && err == nil && rest == nil; i++ {
		name, _, _ := strings.Cut(entries[i].Name(), ".")
		if start, notRows := strconv.ParseInt(name, 10, 64); notRows == nil && start >= 0 && start < f.published {
			rest, err = f.restIn(f.folder.path+pathSeparator+entries[i].Name(), start, row)
		}
	}
	return rest, ignoreMissing(err)
}

// restIn returns nil unless a staging file begins with all that the output has from start on.
func (f *stagedFile) restIn(path string, start int64, row rowTracker) (_ []byte, err error) {
	staged, err := f.disk.open(path, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, staged.Close()) }()
	size, want, got := f.published-start, crc32.New(outputCRC), crc32.New(outputCRC)
	if _, err := io.Copy(want, io.NewSectionReader(f.output, start, size)); err != nil {
		return nil, err
	}
	if _, err := io.Copy(got, io.NewSectionReader(staged, 0, size)); err != nil || got.Sum32() != want.Sum32() {
		return nil, err
	}
	return row.readRest(bufio.NewReader(io.NewSectionReader(staged, size, math.MaxInt64-size)))
}

// endTornRow does not wait for a checkpoint, since the sweep removes where the rest is from.
func (f *stagedFile) endTornRow() error {
	if len(f.rest) == 0 {
		return nil
	}
	_, err := f.output.WriteAt(f.rest, f.published)
	f.published, f.rest = f.next.Size, nil
	return err
}

// A rowTracker knows whether the text that is written to it ends within a row.
type rowTracker struct {
	hasQuotes        bool // within which a newline does not end the row, as in CSV
	isOpen, isQuoted bool
}

func (r *rowTracker) Write(text []byte) (int, error) {
	if r.hasQuotes && bytes.Count(text, []byte(`"`))%2 == 1 {
		r.isQuoted = !r.isQuoted
	}
	if len(text) > 0 {
		r.isOpen = r.isQuoted || text[len(text)-1] != '\n'
	}
	return len(text), nil
}

// readRest returns nil if the text ends before the row.
func (r *rowTracker) readRest(text *bufio.Reader) (rest []byte, _ error) {
	for r.isOpen {
		line, err := text.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		_, _ = r.Write(line)
		rest = append(rest, line...)
	}
	return rest, nil
}

// end returns the least that ends the row.
func (r *rowTracker) end() []byte {
	if r.isQuoted {
		return []byte("\"\n")
	}
	return []byte("\n")
}
