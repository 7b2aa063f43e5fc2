//go:build unix

package file

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/topo"
	"github.com/topoc-dev/topoc/runtime/topoimpl"
)

// A copyJob reads CSV files and writes their rows.
type copyJob struct {
	inputs    []string
	options   []Option
	sink      func(*topo.Task) (numberHandler, error)
	sinkFirst bool
	tasks     int
}

func (j copyJob) run(ctx context.Context, opts ...topo.Option) error {
	writer := "write"
	if j.sinkFirst {
		writer = "copy" // constructors run in the order of the names
	}
	return topoimpl.NewTopology("job",
		topoimpl.Spout{Name: "read", Parallelism: 1, Outputs: []topoimpl.Output{numberStream}, New: func(t *topo.Task) (topo.Spout, error) {
			return CSV(t, topoimpl.Emitter[numbered](t, "Numbered"), j.inputs, j.options...)
		}},
		numberBolt(writer, "read", max(j.tasks, 1), topoimpl.Shuffle[numbered](), j.sink),
	).Run(ctx, opts...)
}

func inBothOrders(t *testing.T, name string, test func(s sinkSite, sinkFirst bool, opts ...topo.Option)) {
	for _, sinkFirst := range []bool{false, true} {
		inBothModes(t, fmt.Sprint(name, "/sinkFirst=", sinkFirst), func(s sinkSite, opts ...topo.Option) {
			s.Chdir(s.folder)
			test(s, sinkFirst, opts...)
		})
	}
}

func TestAnInputIsRefusedAsAnOutput(t *testing.T) {
	const data = "n\n7\n"
	for name, c := range map[string]struct {
		input, output string
		option        SinkOption
		refusal       string
	}{
		"the same name":   {"out.csv", "out.csv", Overwrite(), "out.csv is both an input of read and the output of"},
		"appending":       {"./out.csv", "out.csv", Append(), "./out.csv is both"},
		"a symbolic link": {"out.csv", "symbolic", Overwrite(), "out.csv is both"},
		"a hard link":     {"hard", "out.csv", Overwrite(), "hard is both"},
		"not there yet":   {"new.csv", "new.csv", SinkOption{}, "new.csv is both"},
		"standard input":  {"-", "out.csv", Overwrite(), "standard input is both"},
		"standard output": {"out.csv", "-", SinkOption{}, "out.csv is both"},
		"a glob":          {"h*", "out.csv", Overwrite(), "hard matches an input of read"},
	} {
		inBothOrders(t, name, func(s sinkSite, sinkFirst bool, opts ...topo.Option) {
			s.put(data)
			s.must(errors.Join(os.Symlink("out.csv", "symbolic"), os.Link("out.csv", "hard")))
			s.redirect(&os.Stdin, os.O_RDONLY)
			s.redirect(&os.Stdout, os.O_WRONLY|os.O_APPEND)
			job := copyJob{inputs: []string{c.input}, options: []Option{Follow()}, sink: toCSV(c.output, c.option), sinkFirst: sinkFirst}
			s.refused(job.run(s.Context(), opts...), c.refusal)
			s.holds(data)
		})
	}
}

func TestAGlobLeavesOutTheOutput(t *testing.T) {
	for name, c := range map[string]struct {
		output, before, kept string
		option               SinkOption
	}{
		"empty":           {"out.csv", "", "n\n", Overwrite()},
		"appending":       {"out.csv", "n\n7\n", "n\n7\n", Append()},
		"standard output": {"-", "", "n\n", SinkOption{}},
	} {
		for _, options := range [][]Option{nil, {Follow()}} {
			inBothOrders(t, fmt.Sprint(name, "/following=", options != nil), func(s sinkSite, sinkFirst bool, opts ...topo.Option) {
				s.put(c.before)
				s.redirect(&os.Stdout, os.O_WRONLY|os.O_APPEND)
				s.must(os.WriteFile("in.csv", []byte(countTo(2)), 0o666))
				ctx, stop := context.WithTimeout(s.Context(), 10*time.Second)
				defer stop()
				job := copyJob{inputs: []string{"*.csv"}, options: options, sink: toCSV(c.output, c.option), sinkFirst: sinkFirst}
				s.must(job.run(ctx, opts...))
				s.holds(c.kept + "0\n1\n")
			})
		}
	}
}

func TestAGlobLeavesOutEveryPartAndItsStagedRows(t *testing.T) {
	inBothOrders(t, "two tasks", func(s sinkSite, sinkFirst bool, opts ...topo.Option) {
		s.must(errors.Join(os.Mkdir("in", 0o777), os.WriteFile(filepath.Join("in", "a.csv"), []byte(countTo(4)), 0o666)))
		job := copyJob{inputs: []string{"*", "*/*"}, options: []Option{Follow()}, sink: toCSV("out.csv", Append()), sinkFirst: sinkFirst, tasks: 2}
		ctx, stop := context.WithTimeout(s.Context(), 10*time.Second)
		defer stop()
		s.must(job.run(ctx, opts...))
		sameLines(s, s.read("out-0.csv")+s.read("out-1.csv"), "n\n"+countTo(4))
	})
}

func TestOneRunMayFollowAnothersOutput(t *testing.T) {
	onSinkSite(t, "in one process", func(s sinkSite) {
		ctx, stop := context.WithTimeout(s.Context(), 20*time.Second)
		defer stop()
		followed := make(chan error)
		go func() {
			followed <- copyJob{inputs: []string{s.path}, options: []Option{Follow()}, sink: toCSV(filepath.Join(s.folder, "copy"))}.run(ctx)
		}()
		time.Sleep(time.Second)
		s.must(errors.Join(s.run(sinkJob{count: 3}), <-followed))
		if got := s.read("copy"); got != countTo(3) {
			s.Errorf("the copy is %q", got)
		}
	})
}

func TestAGlobLeavesOutTheJobsPartitionedFiles(t *testing.T) {
	inBothOrders(t, "following", func(s sinkSite, sinkFirst bool, opts ...topo.Option) {
		s.put(countTo(2))
		ctx, stop := context.WithTimeout(s.Context(), 10*time.Second)
		defer stop()
		sink := partSpec{folder: byParity}.with(RollAge(time.Second)).at(".")
		s.must(copyJob{inputs: []string{"**/*"}, options: []Option{Follow()}, sink: sink, sinkFirst: sinkFirst}.run(ctx, opts...))
		(&lake{sinkSite: s, root: s.folder}).hasFiles("[0] [1]")
	})
}
