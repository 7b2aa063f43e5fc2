//go:build unix

package file

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/topoc-dev/topoc/runtime/topo"
)

// readingToo makes a sink and claims inputs as a spout would, in either order.
func readingToo(sinkFirst bool, sink func(*topo.Task) (numberHandler, error), named, globbed []string) sinkJob {
	return sinkJob{count: 1, bolt: func(t *topo.Task) (write numberHandler, err error) {
		if sinkFirst {
			if write, err = sink(t); err != nil {
				return nil, err
			}
		}
		if _, err = claimInputs(t, named, func() []string { return globbed }); err != nil || sinkFirst {
			return write, err
		}
		return sink(t)
	}}
}

func TestAnInputIsRefusedAsAnOutput(t *testing.T) {
	const data = "n\n7\n"
	for name, c := range map[string]struct {
		output         string
		option         SinkOption
		named, globbed []string
		refusal        string
	}{
		"the same name":   {"out.csv", Overwrite(), []string{"out.csv"}, nil, "out.csv is both an input of report and the output of report"},
		"appending":       {"out.csv", Append(), []string{"./out.csv"}, nil, "./out.csv is both"},
		"a symbolic link": {"symbolic", Overwrite(), []string{"out.csv"}, nil, "out.csv is both"},
		"a hard link":     {"out.csv", Overwrite(), []string{"hard"}, nil, "hard is both"},
		"not there yet":   {"new.csv", SinkOption{}, []string{"new.csv"}, nil, "new.csv is both"},
		"standard input":  {"out.csv", Overwrite(), []string{"-"}, nil, "standard input is both"},
		"standard output": {"-", SinkOption{}, []string{"out.csv"}, nil, "out.csv is both"},
		"a glob":          {"out.csv", Overwrite(), nil, []string{"hard"}, "hard matches an input of report"},
	} {
		for _, sinkFirst := range []bool{false, true} {
			inBothModes(t, fmt.Sprint(name, "/sinkFirst=", sinkFirst), func(s sinkSite, opts ...topo.Option) {
				s.Chdir(s.folder)
				s.put(data)
				s.must(errors.Join(os.Symlink("out.csv", "symbolic"), os.Link("out.csv", "hard")))
				s.redirect(&os.Stdin, os.O_RDONLY)
				s.redirect(&os.Stdout, os.O_WRONLY|os.O_APPEND)
				s.refused(s.run(readingToo(sinkFirst, toCSV(c.output, c.option), c.named, c.globbed), opts...), c.refusal)
				s.holds(data)
			})
		}
	}
}

func TestAGlobMayMatchAnOutputThatLosesNothing(t *testing.T) {
	for before, option := range map[string]SinkOption{"": Overwrite(), "n\n": Append()} {
		inBothModes(t, before, func(s sinkSite, opts ...topo.Option) {
			s.put(before)
			s.must(s.run(readingToo(false, toCSV(s.path, option), nil, []string{s.path}), opts...))
			s.holds(countTo(1))
		})
	}
}

func TestOneRunMayReadAnothersOutput(t *testing.T) {
	onSinkSite(t, "in one process", func(s sinkSite) {
		s.put("old\n")
		s.must(s.run(sinkJob{bolt: func(t *topo.Task) (numberHandler, error) {
			inputs, err := claimInputs(t, []string{s.path}, func() []string { return []string{s.path} })
			if err != nil {
				return nil, err
			}
			return nil, s.run(sinkJob{count: 1, bolt: toCSV(s.path, Overwrite()), atSpout: func(int64) error {
				info, err := os.Stat(s.path)
				if inputs.ownOutputs()(s.path, info) {
					s.Error("the other run's output is left out")
				}
				return err
			}})
		}}))
		s.holds(countTo(1))
	})
}

func TestOwnOutputsHasEveryPartAndItsStagedRows(t *testing.T) {
	onSinkSite(t, "two tasks", func(s sinkSite) {
		s.Chdir(s.folder)
		want := map[string]bool{"out-0.csv": true, "out-1.csv": true, ".out-0.csv.staged/0": true, "out-2.csv": false}
		for name := range want {
			s.must(errors.Join(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, nil, 0o666)))
		}
		// The second task's sink is not made yet, as if it were in another process.
		s.refused(s.run(sinkJob{tasks: 2, bolt: func(t *topo.Task) (numberHandler, error) {
			inputs, inputErr := claimInputs(t, nil, nil)
			_, sinkErr := toCSV(s.path)(t)
			for name, own := range want {
				if info, err := os.Stat(name); err != nil || inputs.ownOutputs()(name, info) != own {
					s.Errorf("%s: want own=%v; the error is %v", name, own, err)
				}
			}
			return nil, errors.Join(inputErr, sinkErr, errors.New("enough"))
		}}), "enough")
	})
}
