package file

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/topo"
)

// The folders in testdata/sink_format1 are what crashes of release a4b5676 left of
// a sinkJob that counts to 12. They are never written again.
func (s sinkSite) resumeRelease(name string) topo.Option {
	s.must(os.CopyFS(s.folder, os.DirFS(filepath.Join("testdata", "sink_format1", name))))
	s.Chdir(s.folder)
	return topo.Checkpoints("checkpoints", 2300*time.Millisecond)
}

func TestSinkResumesTheFirstFormat(t *testing.T) {
	for _, name := range []string{
		"committed",   // between two checkpoints
		"uncommitted", // between a checkpoint and its commit
		"unsaved",     // with rows staged for a checkpoint that never completed
		"rescaled",    // from one task to three, of which the first has rows to publish
	} {
		for _, tasks := range []int{1, 2, 3, 4} {
			onSinkSite(t, fmt.Sprint(name, "/", tasks), func(s sinkSite) {
				checkpoints := s.resumeRelease(name)
				job := sinkJob{count: 12, tasks: tasks, bolt: toCSV("out.csv", Overwrite()), atSpout: crashAt(10)}
				s.refused(s.run(job, checkpoints), "crashed")
				job.atSpout = nil
				s.must(s.run(job, checkpoints))

				outputs, err := filepath.Glob("*.csv*")
				s.must(err)
				all := "n\n"
				for _, output := range outputs {
					rows, ok := strings.CutPrefix(s.read(output), "n\n")
					if all += rows; !ok {
						s.Errorf("%s has no header", output)
					}
				}
				sameLines(s, all, countTo(12))
			})
		}
	}
	onSinkSite(t, "half published", func(s sinkSite) {
		checkpoints := s.resumeRelease("uncommitted")
		s.put("n\n0\n1\n2")
		s.must(s.run(sinkJob{count: 12, bolt: toCSV("out.csv")}, checkpoints))
		s.holds(countTo(12))
	})
	onSinkSite(t, "standard output", func(s sinkSite) {
		checkpoints := s.resumeRelease("stream")
		s.redirect(&os.Stdout, os.O_WRONLY|os.O_CREATE)
		s.must(s.run(sinkJob{count: 6, bolt: toCSV("-")}, checkpoints))
		s.holds("n\n4\n5\n")
	})
}
