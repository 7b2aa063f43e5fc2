package file

import (
	"context"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/topo"
	"github.com/topoc-dev/topoc/runtime/topoimpl"
)

type numbered struct {
	N int64 `json:"n"`
}

type numberHandler = func(context.Context, numbered) error

// A sinkJob is a spout that counts from 0, a number each second, and a bolt.
type sinkJob struct {
	count int64
	fused bool
	tasks int
	bolt  func(*topo.Task) (numberHandler, error)
	// atSpout runs before a number is emitted.
	atSpout func(n int64) error
}

var numberStream = topoimpl.Stream[numbered]{
	Name: "Numbered",
	Append: func(t numbered, b []byte) ([]byte, error) {
		return binary.LittleEndian.AppendUint64(b, uint64(t.N)), nil
	},
	Decode: func(t *numbered, d *topoimpl.Decoder) { t.N = int64(d.Uint64()) },
}

func numberBolt(name, from string, tasks int, by topoimpl.Grouping[numbered], construct func(*topo.Task) (numberHandler, error)) topoimpl.Declaration {
	type bolt struct{ handle numberHandler }
	return topoimpl.Bolt[*bolt]{
		Name: name, Parallelism: tasks,
		Inputs: []topoimpl.Input[*bolt]{topoimpl.Subscription[*bolt, numbered]{
			Stream: numberStream, From: []string{from}, By: by,
			Handler: func(b *bolt) numberHandler { return b.handle },
		}},
		New: func(t *topo.Task) (*bolt, error) {
			handle, err := construct(t)
			return &bolt{handle}, err
		},
	}
}

func (j sinkJob) topology() *topo.Topology {
	by := topoimpl.Shuffle[numbered]()
	if j.fused {
		by = topoimpl.Fused[numbered]()
	}
	position := topoimpl.ValueState[int64]{Name: "next", Type: "int64", Codec: topoimpl.Codec[int64]{
		Append: func(n int64, b []byte) ([]byte, error) { return numberStream.Append(numbered{n}, b) },
		Decode: func(n *int64, d *topoimpl.Decoder) { *n = int64(d.Uint64()) },
	}}
	return topoimpl.NewTopology("job",
		topoimpl.Spout{Name: "numbers", Parallelism: 1, Outputs: []topoimpl.Output{numberStream}, States: []topoimpl.State{position}, New: j.newSpout},
		numberBolt("report", "numbers", max(j.tasks, 1), by, j.bolt))
}

func (j sinkJob) newSpout(t *topo.Task) (topo.Spout, error) {
	position := topoimpl.Value[int64](t, "next")
	next := position.Get()
	out := topoimpl.Emitter[numbered](t, "Numbered")
	return topo.SpoutFunc(func(ctx context.Context) error {
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return ctx.Err()
		}
		if j.atSpout != nil {
			if err := j.atSpout(next); err != nil {
				return err
			}
		}
		if next == j.count {
			return topo.ErrDone
		}
		out.Emit(numbered{next})
		next++
		position.Set(next)
		return nil
	}), nil
}

func toCSV(path string, opts ...SinkOption) func(*topo.Task) (numberHandler, error) {
	return func(t *topo.Task) (numberHandler, error) {
		sink, err := NewCSVSink[numbered](t, path, opts...)
		return sink.Write, err
	}
}

// A sinkSite is a folder for outputs, and one for checkpoints.
type sinkSite struct {
	*testing.T
	folder, path string
	checkpoints  topo.Option
}

func newSinkSite(t *testing.T) sinkSite {
	folder := t.TempDir()
	return sinkSite{t, folder, filepath.Join(folder, "out.csv"), topo.Checkpoints(t.TempDir(), 2300*time.Millisecond)}
}

func (s sinkSite) run(j sinkJob, opts ...topo.Option) error {
	if j.bolt == nil {
		j.bolt = toCSV(s.path)
	}
	return j.topology().Run(s.Context(), opts...)
}

func (s sinkSite) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s sinkSite) refused(err error, words string) {
	s.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		s.Fatalf("error %v does not say %q", err, words)
	}
}

// read gives "" for a missing file.
func (s sinkSite) read(name string) string {
	data, err := os.ReadFile(filepath.Join(s.folder, name))
	if !os.IsNotExist(err) {
		s.must(err)
	}
	return string(data)
}

func (s sinkSite) put(text string) { s.must(os.WriteFile(s.path, []byte(text), 0o666)) }

// redirect points a standard stream at the output's path, as a shell would.
func (s sinkSite) redirect(stream **os.File, flags int) {
	f, err := os.OpenFile(s.path, flags, 0o666)
	s.must(err)
	before := *stream
	*stream = f
	s.Cleanup(func() {
		*stream = before
		s.must(f.Close())
	})
}

func (s sinkSite) holds(want string) {
	s.Helper()
	if got := s.read("out.csv"); got != want {
		s.Errorf("the output is %q, want %q", got, want)
	}
}

func (s sinkSite) lists(want string) {
	s.Helper()
	entries, err := os.ReadDir(s.folder)
	s.must(err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if got := strings.Join(names, " "); got != want {
		s.Errorf("the folder has %q, want %q", got, want)
	}
}

// countTo returns the CSV of the first count numbers.
func countTo(count int) string {
	text := "n\n"
	for n := range count {
		text += fmt.Sprintln(n)
	}
	return text
}

func crashAt(at int64) func(int64) error {
	return func(n int64) error {
		if n == at {
			return fmt.Errorf("crashed at %d", n)
		}
		return nil
	}
}
