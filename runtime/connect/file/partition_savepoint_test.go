package file

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// The savepoint has 0 and 1 in an open file. They must come once, whatever has become of that.
func TestGoingBackPublishesOpenFilesOnce(t *testing.T) {
	open := partSpec{opts: []RollOption{RollAge(time.Hour)}}
	for name, c := range map[string]struct {
		future func(*lakeRun, partSpec)
		want   string
	}{
		"still open": {func(r *lakeRun, _ partSpec) { r.checkpoint().crash() }, "[0 1] [2]"},
		"rolled":     {func(r *lakeRun, _ partSpec) { r.each(r.Drain).snapshot().complete().crash() }, "[0 1] [2]"},
		"published":  {func(r *lakeRun, _ partSpec) { r.lake.must(r.stop()) }, "[0 1 2 3] [2]"},
		"adopted": {func(r *lakeRun, spec partSpec) {
			r.crash()
			r.lake.start(spec, 1).snapshot().complete().crash()
		}, "[0 1] [2]"},
	} {
		for form, spec := range map[string]partSpec{"plain": open, "compressed": open.with(Gzip())} {
			t.Run(name+"/"+form, func(t *testing.T) {
				l := newLake(t)
				r := l.start(spec, 1).writeUpTo(2).checkpoint()
				goBack := l.takeSavepoint()
				c.future(r.writeUpTo(4), spec)

				goBack()
				l.start(open, 2).writeUpTo(3).snapshot().crash()
				l.start(open, 2).snapshot().complete().crash()
				l.must(l.start(open, 1).writeUpTo(3).stop())
				l.hasFiles(c.want)
				l.hasStages(0)

				goBack()
				l.must(l.start(open, 1).writeUpTo(3).stop())
				l.hasFiles(c.want + " [2]")
			})
		}
	}
}

func TestGoingBackToAnotherRootWarnsOfOpenFiles(t *testing.T) {
	l, open := newLake(t), partSpec{opts: []RollOption{RollAge(time.Hour)}}
	l.start(open, 1).writeUpTo(2).checkpoint().crash()
	l.takeSavepoint()()
	l.must(os.RemoveAll(l.root))
	l.must(l.start(open, 1).writeUpTo(3).stop())
	l.hasFiles("[2]")
	if !strings.Contains(l.log.String(), "open in the savepoint are not in the root") {
		t.Errorf("the log is %q", l.log)
	}
}

func TestGoingBackLeavesARunningJobItsFiles(t *testing.T) {
	l, open := newLake(t), partSpec{opts: []RollOption{RollAge(time.Hour)}}
	r := l.start(open, 1).writeUpTo(2).checkpoint()
	copied := l.otherJob()
	copied.latest, copied.held = l.latest, l.held
	copied.takeSavepoint()()
	l.must(copied.start(open, 1).writeUpTo(3).stop())
	l.must(r.writeUpTo(4).stop())
	l.hasFiles("[0 1 2 3] [0 1] [2]")
}

func TestGoingBackWithoutCheckpointsPublishesOpenFiles(t *testing.T) {
	l, open := newLake(t), partSpec{opts: []RollOption{RollAge(time.Hour)}}
	l.start(open, 1).writeUpTo(2).checkpoint().crash()
	l.takeSavepoint()()
	r := l.launch(open, 1, false).begin()
	l.must(r.each(r.Drain).Close())
	l.hasFiles("[0 1]")
	l.hasStages(0)
}

// A spout whose glob matches the root knows the job's own files by that.
func TestGoingBackKeepsTheFamilyInTheNames(t *testing.T) {
	l := newLake(t)
	l.must(l.start(partSpec{}, 1).writeUpTo(1).stop())
	l.takeSavepoint()()
	l.must(l.start(partSpec{}, 1).writeUpTo(2).stop())
	before, after := lineageOfPart(filepath.Base(l.parts()[0])), lineageOfPart(filepath.Base(l.parts()[1]))
	if before == after || before[:12] != after[:12] {
		t.Errorf("want two lineages of one family, got %s and %s", before, after)
	}
}
