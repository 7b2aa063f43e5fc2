package file

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/stepped"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// listFormat stages numbers in binary, and converts them to lines under its header.
type listFormat struct{ version string }

func (listFormat) Extension() string { return ".list" }

func (f listFormat) Header() []byte { return []byte(f.version) }

func (listFormat) Append(dst []byte, t *numbered) ([]byte, error) {
	if t.N < 0 {
		return append(dst, "junk"...), errors.New("the number is negative")
	}
	return binary.BigEndian.AppendUint64(dst, uint64(t.N)), nil
}

func (f listFormat) Convert(dst io.Writer, header []byte, rows io.Reader) error {
	if string(header) > f.version {
		return fmt.Errorf("version %s is too new", header)
	}
	_, err := fmt.Fprintf(dst, "%s\n", header)
	for n := int64(0); err == nil; {
		if err = binary.Read(rows, binary.BigEndian, &n); err == nil {
			_, err = fmt.Fprintln(dst, n)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func byParity(t numbered) string { return fmt.Sprintf("odd=%d/all", t.N%2) }

// A partSpec is the arguments of a sink. By default it writes CSV to the root.
type partSpec struct {
	format Format[numbered]
	folder func(numbered) string
	opts   []RollOption
}

func (p partSpec) at(root string) func(*topo.Task) (numberHandler, error) {
	return func(t *topo.Task) (numberHandler, error) {
		format := p.format
		if format == nil {
			format = CSVFormat[numbered]()
		}
		sink, err := NewPartitionedSink(t, root, format, p.folder, p.opts...)
		return sink.Write, err
	}
}

func (p partSpec) with(opts ...RollOption) partSpec {
	p.opts = slices.Concat(p.opts, opts)
	return p
}

// visibleParts returns the paths that a reader sees, in order.
func visibleParts(root string) (paths []string, _ error) {
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return ignoreMissing(err)
		case entry.IsDir() && entry.Name()[0] == '.':
			return fs.SkipDir
		case strings.HasPrefix(entry.Name(), "part-") && entry.Type().IsRegular():
			paths = append(paths, path)
		}
		return nil
	})
	return paths, err
}

func readPart(path string) (numbers []numbered, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var in io.Reader = bytes.NewReader(data)
	switch filepath.Ext(path) {
	case ".gz":
		in, err = gzip.NewReader(in)
	case ".zst":
		in, err = zstd.NewReader(in, zstd.WithDecoderConcurrency(1))
	}
	if err == nil {
		data, err = io.ReadAll(in)
	}
	if err != nil {
		return nil, err
	}
	header, row := "n\n", "%d\n"
	switch name := filepath.Base(path); {
	case strings.Contains(name, ".jsonl"):
		header, row = "", "{\"n\":%d}\n"
	case strings.HasSuffix(name, ".list"):
		header = "v1\n"
		data = bytes.Replace(data, []byte("v2\n"), []byte(header), 1)
	}
	rows, ok := strings.CutPrefix(string(data), header)
	if !ok || !strings.HasSuffix(rows, "\n") {
		return nil, fmt.Errorf("%s is not whole: %q", path, data)
	}
	for line := range strings.Lines(rows) {
		var n numbered
		if _, err := fmt.Sscanf(line, row, &n.N); err != nil {
			return nil, fmt.Errorf("%s has the row %q: %w", path, line, err)
		}
		numbers = append(numbers, n)
	}
	return numbers, nil
}

func readParts(root string, takeAway bool) (all []numbered, _ error) {
	paths, err := visibleParts(root)
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		numbers, err := readPart(path)
		if err != nil {
			return nil, err
		}
		if all = append(all, numbers...); takeAway {
			if err := os.Remove(path); err != nil {
				return nil, err
			}
			_ = os.Remove(filepath.Dir(path)) // if it is empty
		}
	}
	return all, nil
}

// A lake is a root, and a job whose runs a test steps by hand.
type lake struct {
	sinkSite
	root      string
	lineage   string
	epoch     uint64
	latest    *checkpoint.Checkpoint
	held      int64                  // how many numbers that holds
	savepoint *checkpoint.Checkpoint // that the job last went back to
	log       *bytes.Buffer
}

func newLake(t *testing.T) *lake {
	folder := t.TempDir()
	return &lake{sinkSite: sinkSite{T: t, folder: folder}, root: filepath.Join(folder, "lake"), lineage: "A", epoch: 1767225600000, log: new(bytes.Buffer)}
}

// takeSavepoint returns how to go back to the latest checkpoint.
func (l *lake) takeSavepoint() (goBack func()) {
	latest, held := l.latest, l.held
	return func() { l.latest, l.savepoint, l.held, l.lineage = latest, latest, held, l.lineage+"S" }
}

// otherJob shares the root.
func (l *lake) otherJob() *lake {
	return &lake{sinkSite: l.sinkSite, root: l.root, lineage: l.lineage + "B", epoch: l.epoch + 1000, log: l.log}
}

// A lakeRun writes the numbers from 0 upward, and goes on where its checkpoint left off.
type lakeRun struct {
	*stepped.Bolt
	lake    *lake
	writers []numberHandler
	next    int64
	id      uint64

	taking *checkpoint.Checkpoint
	taken  int64
}

// A sinkSpec makes a sink that writes in a folder.
type sinkSpec interface {
	at(root string) func(*topo.Task) (numberHandler, error)
}

func (l *lake) launch(spec sinkSpec, tasks int, checkpointing bool) *lakeRun {
	r := &lakeRun{lake: l, next: l.held}
	if l.epoch++; l.latest != nil {
		r.id = l.latest.ID
	}
	start := stepped.Start{Checkpointing: checkpointing, Restored: l.latest, Epoch: l.epoch, Lineage: l.lineage}
	start.FromSavepoint = l.savepoint != nil && l.savepoint == l.latest
	var err error
	r.Bolt, err = stepped.NewBolt(tasks, start, l.log, func(t *topo.Task) error {
		write, err := spec.at(l.root)(t)
		r.writers = append(r.writers, write)
		return err
	})
	l.must(err)
	return r
}

func (l *lake) start(spec sinkSpec, tasks int) *lakeRun { return l.launch(spec, tasks, true).begin() }

func (r *lakeRun) each(do func(task int)) *lakeRun {
	for task := range r.writers {
		if r.Err() == nil {
			do(task)
		}
	}
	return r
}

func (r *lakeRun) begin() *lakeRun {
	r.Construct()
	return r.each(r.Start)
}

func (r *lakeRun) writeUpTo(end int64) *lakeRun {
	for ; r.next < end && r.Err() == nil; r.next++ {
		task := int(r.next) % len(r.writers)
		r.Handle(task, func(ctx context.Context) error { return r.writers[task](ctx, numbered{r.next}) })
	}
	return r
}

func (r *lakeRun) snapshot() *lakeRun {
	r.id++
	r.taking, r.taken = r.NewCheckpoint(r.id), r.next
	return r.each(func(task int) { r.Snapshot(task, r.taking) })
}

// complete fails a run that has a successor, as the checkpoints' store does.
func (r *lakeRun) complete() *lakeRun {
	if r.taking.Epoch < r.lake.epoch {
		r.Abort(errors.New("fenced"))
	}
	if r.Err() == nil {
		r.lake.latest, r.lake.held = r.taking, r.taken
	}
	return r
}

func (r *lakeRun) commit() *lakeRun { return r.each(func(task int) { r.Commit(task, r.id) }) }

func (r *lakeRun) checkpoint() *lakeRun { return r.snapshot().complete().commit() }

func (r *lakeRun) stop() error { return r.each(r.Drain).checkpoint().Close() }

// crash is for a run that has not failed.
func (r *lakeRun) crash() {
	r.lake.Helper()
	r.lake.must(r.Err())
	r.Abort(errors.New("crashed"))
	_ = r.Close()
}

func (l *lake) parts() []string {
	paths, err := visibleParts(l.root)
	l.must(err)
	return paths
}

// files returns the numbers of each visible file, as in "[0 1] [2]".
func (l *lake) files() string {
	l.Helper()
	var files []string
	for _, path := range l.parts() {
		numbers, err := readPart(path)
		l.must(err)
		files = append(files, strings.NewReplacer("{", "", "}", "").Replace(fmt.Sprint(numbers)))
	}
	return strings.Join(files, " ")
}

func (l *lake) hasFiles(want string) {
	l.Helper()
	if got := l.files(); got != want {
		l.Errorf("the files are %q, want %q", got, want)
	}
}

func (l *lake) takeAway() []numbered {
	l.Helper()
	numbers, err := readParts(l.root, true)
	l.must(err)
	return numbers
}

func (l *lake) wantEachOnce(got []numbered, count int64) {
	l.Helper()
	slices.SortFunc(got, func(a, b numbered) int { return int(a.N - b.N) })
	var want []numbered
	for n := range count {
		want = append(want, numbered{n})
	}
	if !slices.Equal(got, want) {
		l.Fatalf("published %v, want each of %d numbers once", got, count)
	}
}

// staged returns the paths in the stages that match a pattern.
func (l *lake) staged(pattern string) []string {
	paths, err := filepath.Glob(filepath.Join(l.root, ".*", pattern))
	l.must(err)
	return paths
}

func (l *lake) hasStages(want int) {
	l.Helper()
	if stages := l.staged(""); len(stages) != want {
		l.Fatalf("the root has the stages %q with %q, want %d", stages, l.staged("*"), want)
	}
}
