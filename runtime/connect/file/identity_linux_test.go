package file_test

import (
	"os"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/connect/file/internal/text"
)

// Only the time of its inode shows this of a finished file, which is not opened again.
func TestFinishedFileIsReplacedWithItsSizeAndTime(t *testing.T) {
	for name, prepare := range map[string]func(*logFolder, *readJob[string]){
		"finished by the first release": func(l *logFolder, job *readJob[string]) { resumeRelease(l, "partly", job) },
		"finished by this one": func(l *logFolder, job *readJob[string]) {
			_, content := numberedLines("", 2000)
			put(l.T, l.beside("a"), "0\n1\n2\n3\n4\n5\n6\n7\n8\n9")
			put(l.T, l.beside("b"), content)
			job.checkpoints = l.TempDir()
		},
	} {
		followTest(t, name, func(l *logFolder) {
			path, job := l.beside("a"), linesOf([]string{l.beside("*")})
			prepare(l, job)
			job.mustRun(l.T, 11)
			before, err := text.Stat(path)
			succeeds(l.T, err)
			replaceUnnoticeably(l.T, path, path, "9\n8\n7\n6\n5\n4\n3\n2\n1\n0")
			for now := before; now.Stamp == before.Stamp; { // until the file system's clock has ticked
				succeeds(l.T, os.Chtimes(path, time.Time{}, before.ModTime()))
				now, err = text.Stat(path)
				succeeds(l.T, err)
			}
			failsWith(l.T, job.run(l.Context(), 0), path, "has changed")
		})
	}
}
