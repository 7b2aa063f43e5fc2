package file

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/topoc-dev/topoc/runtime/topo"
)

func atNumber(number int64, do func() error) func(int64) error {
	return func(n int64) error {
		if n == number {
			return do()
		}
		return nil
	}
}

func TestSinkFollowsItsPathWithoutCheckpoints(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("an open file cannot be removed or renamed")
	}
	rotate := func(s sinkSite) error { return os.Rename(s.path, s.path+".1") }
	replaceWith := func(text string) func(sinkSite) error {
		return func(s sinkSite) error { return errors.Join(rotate(s), os.WriteFile(s.path, []byte(text), 0o666)) }
	}
	for name, c := range map[string]struct {
		change                  func(sinkSite) error
		after, rotated, refusal string
	}{
		"removed":                 {change: func(s sinkSite) error { return os.Remove(s.path) }, after: "n\n2\n3\n"},
		"removed with its folder": {change: func(s sinkSite) error { return os.RemoveAll(s.folder) }, after: "n\n2\n3\n"},
		"truncated":               {change: func(s sinkSite) error { return os.Truncate(s.path, 0) }, after: "n\n2\n3\n"},
		"renamed":                 {change: rotate, after: "n\n2\n3\n", rotated: countTo(2)},
		"replaced by nothing":     {change: replaceWith(""), after: "n\n2\n3\n", rotated: countTo(2)},
		"replaced by rows":        {change: replaceWith("n\n7\n"), after: "n\n7\n2\n3\n", rotated: countTo(2)},
		"replaced by other rows":  {change: replaceWith("m\n7\n"), after: "m\n7\n", rotated: countTo(2), refusal: "replaced during the run"},
		"another working folder":  {change: func(s sinkSite) error { return os.Chdir(s.TempDir()) }, after: countTo(4)},
	} {
		onSinkSite(t, name, func(s sinkSite) {
			s.Chdir(s.folder)
			err := s.run(sinkJob{count: 4, bolt: toCSV("out.csv", Overwrite()), atSpout: atNumber(2, func() error { return c.change(s) })})
			if c.refusal != "" {
				s.refused(err, c.refusal)
			} else {
				s.must(err)
			}
			s.holds(c.after)
			if got := s.read("out.csv.1"); got != c.rotated {
				s.Errorf("the rotated file is %q, want %q", got, c.rotated)
			}
		})
	}
}

func TestSinkMadeInAHandler(t *testing.T) {
	job := func(s sinkSite) sinkJob {
		return sinkJob{count: 3, bolt: func(t *topo.Task) (numberHandler, error) {
			var write numberHandler
			return func(ctx context.Context, n numbered) (err error) {
				if n.N == 0 {
					if write, err = toCSV(s.path, Overwrite())(t); err != nil {
						return err
					}
				}
				return write(ctx, n)
			}, nil
		}}
	}
	onSinkSite(t, "without checkpoints", func(s sinkSite) {
		s.put("old\n")
		s.must(s.run(job(s)))
		s.holds(countTo(3))
	})
	onSinkSite(t, "with checkpoints", func(s sinkSite) {
		s.refused(s.run(job(s), s.checkpoints), "constructor")
		s.lists("")
	})
}

// A syncingDisk has the folders whose entries have changed since they were synced.
type syncingDisk struct {
	systemDisk
	unsynced *[]string
}

func (d syncingDisk) makeFolder(path string) error {
	*d.unsynced = append(*d.unsynced, filepath.Clean(path), filepath.Dir(filepath.Clean(path)))
	return d.systemDisk.makeFolder(path)
}

func (d syncingDisk) syncFolder(path string) error {
	*d.unsynced = slices.DeleteFunc(*d.unsynced, func(folder string) bool { return folder == filepath.Clean(path) })
	return nil
}

func TestSinkSyncsTheFoldersThatItMakes(t *testing.T) {
	inBothModes(t, "three deep", func(s sinkSite, opts ...topo.Option) {
		var unsynced []string
		option := SinkOption{func(c *sinkConfig) { c.disk = syncingDisk{unsynced: &unsynced} }}
		s.must(s.run(sinkJob{count: 1, bolt: toCSV(filepath.Join(s.folder, "a", "b", "c", "out.csv"), option)}, opts...))
		if got := s.read("a/b/c/out.csv"); got != countTo(1) || len(unsynced) > 0 {
			s.Errorf("the output is %q, and these folders are not synced: %q", got, unsynced)
		}
	})
}
