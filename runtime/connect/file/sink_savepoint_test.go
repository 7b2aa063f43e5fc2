package file

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/topoc-dev/topoc/runtime/topo"
)

// A csvSpec is a sink for out.csv beside the root, with these options.
type csvSpec []SinkOption

func (c csvSpec) at(root string) func(*topo.Task) (numberHandler, error) {
	return toCSV(filepath.Join(filepath.Dir(root), "out.csv"), c...)
}

// goneBack is a job that took a savepoint after 0 and 1, published 2 and 3, crashed with 4 to 11
// in a complete checkpoint, and has gone back.
func goneBack(t *testing.T) *lake {
	l := newLake(t)
	l.path = filepath.Join(l.folder, "out.csv")
	r := l.start(csvSpec{}, 1).writeUpTo(2).checkpoint()
	goBack := l.takeSavepoint()
	r.writeUpTo(4).checkpoint().writeUpTo(12).snapshot().complete().crash()
	goBack()
	return l
}

func TestGoingBackAddsToTheFile(t *testing.T) {
	const published = "n\n0\n1\n2\n3\n"
	for name, c := range map[string]struct {
		found, kept string
		isMadeUp    bool
	}{
		"as it was left":                 {found: published, kept: published},
		"torn in a commit":               {found: countTo(10) + "1", kept: countTo(11)},
		"torn between two rows":          {found: countTo(6), kept: countTo(6)},
		"torn otherwise":                 {published + "9", published + "9\n", true},
		"torn after a quoted newline":    {published + "\"a\"\"\n", published + "\"a\"\"\n\"\n", true},
		"torn in the header":             {found: "n", kept: "n\n"},
		"shorter than it was when saved": {found: "n\n0\n", kept: "n\n0\n"},
		"emptied":                        {found: "", kept: "n\n"},
	} {
		t.Run(name, func(t *testing.T) {
			l := goneBack(t)
			l.put(c.found)
			l.start(csvSpec{Overwrite()}, 1).writeUpTo(4).snapshot().crash()
			l.start(csvSpec{Overwrite()}, 1).writeUpTo(3).snapshot().complete().crash()
			l.must(l.start(csvSpec{}, 1).writeUpTo(5).stop())
			l.holds(c.kept + "2\n3\n4\n")
			l.lists("out.csv")
			if strings.Contains(l.log.String(), "cut short") != c.isMadeUp {
				t.Errorf("the log is %q", l.log)
			}
		})
	}
}

func TestGoingBackWhereThereIsNoOutput(t *testing.T) {
	l := goneBack(t)
	l.must(os.RemoveAll(l.folder))
	l.must(l.start(csvSpec{}, 2).writeUpTo(4).stop())
	l.lists("out-0.csv out-1.csv")
	if got := l.read("out-0.csv") + l.read("out-1.csv"); got != "n\n2\nn\n3\n" {
		t.Errorf("the files have %q", got)
	}
}

func TestGoingBackEndsTheRowOfAFileThatHasLostItsTask(t *testing.T) {
	l := goneBack(t)
	l.put(countTo(10) + "1")
	l.must(l.start(csvSpec{}, 2).stop())
	l.must(l.start(csvSpec{}, 1).writeUpTo(3).stop())
	l.holds(countTo(11) + "2\n")
	l.lists("out-0.csv out-1.csv out.csv")
}

func TestGoingBackRefusesOtherColumns(t *testing.T) {
	l := goneBack(t)
	l.put("n,square\n3,9\n")
	l.refused(l.start(csvSpec{}, 1).Close(), `out.csv does not start with the header "n\n"; move it away`)
	l.holds("n,square\n3,9\n")
}

func TestGoingBackWithoutCheckpoints(t *testing.T) {
	l := goneBack(t)
	r := l.launch(csvSpec{Overwrite()}, 1, false).begin().writeUpTo(3)
	l.must(r.each(r.Drain).Close())
	l.holds(countTo(4) + "2\n")
}

func TestDroppingTheStateOfASinkWhoseFileIsGone(t *testing.T) {
	onSinkSite(t, "removed", func(s sinkSite) {
		s.refused(s.run(sinkJob{count: 8, atSpout: crashAt(5)}, s.checkpoints), "crashed")
		s.must(os.Remove(s.path))
		name := "report.a sink for " + filepath.ToSlash(s.path)
		s.refused(s.run(sinkJob{count: 8}, s.checkpoints), "or drop its state with -drop-state '"+name+"'")
		s.refused(s.run(sinkJob{count: 8, atSpout: crashAt(7)}, s.checkpoints, topo.DropState(name)), "crashed")
		s.must(s.run(sinkJob{count: 8}, s.checkpoints, topo.DropState(name)))
		s.holds("n\n4\n5\n6\n7\n")
	})
}
