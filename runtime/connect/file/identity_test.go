package file_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/connect/file"
)

// xzData starts as the files of xz do. Nothing here can unpack one.
const xzData = "\xfd7zXZ\x00\x00\x04\xe6\xd6\xb4\x46\x02\x00\x21\x01"

// A followedLog is a job that has read all of a log, which is then changed.
type followedLog struct {
	*logFolder
	job *readJob[string]
	log *strings.Builder
}

// changeTest has change made under a job that runs, and under one that is down. A call
// of resume lets the job see what has been done.
func changeTest(t *testing.T, name, pattern, content string, change func(f followedLog, resume func())) {
	for mode, isDown := range map[string]bool{"running": false, "down": true} {
		followTest(t, name+" while "+mode, func(l *logFolder) {
			f := followedLog{l, linesOf([]string{l.beside(pattern)}, file.Follow()), readLog(l.T)}
			f.job.tasks, f.job.checkpoints = 2, l.TempDir()
			l.write("", content)
			stop := f.job.start(l.T)
			time.Sleep(1100 * time.Millisecond) // between two listings
			sameTuples(l.T, f.job.take(), strings.Fields(content)...)
			if isDown {
				stop()
			}
			change(f, func() {
				if isDown {
					f.job.start(l.T)
				}
			})
		})
	}
}

func TestLongerCopyContinuesAFile(t *testing.T) {
	changeTest(t, "rsync", "*", "a\nb\n", func(f followedLog, resume func()) {
		succeeds(f.T, os.Rename(put(f.T, f.beside(".app.log.Xy12zW"), "a\nb\nc\n"), f.path))
		resume()
		gets(f.logFolder, f.job, "c")
		f.write("", "d\n")
		gets(f.logFolder, f.job, "d")
		warnsOfNothing(f.T, f.log)
	})
}

func TestLookalikeIsANewFile(t *testing.T) {
	changeTest(t, "starts like a removed one", "*", "a\nb\n", func(f followedLog, resume func()) {
		succeeds(f.T, os.Rename(put(f.T, f.beside(".draft"), "a\nb\nc\n"), f.beside("app-next.log")))
		succeeds(f.T, os.Remove(f.path))
		resume()
		gets(f.logFolder, f.job, "a", "b", "c")
	})
	for _, name := range []string{"app.log", "app-next.log", "app-1.log"} {
		changeTest(t, name+" has the size and time of a removed one", "*", "a\nb\n", func(f followedLog, resume func()) {
			replaceUnnoticeably(f.T, f.path, f.beside(name), "c\nd\n")
			resume()
			gets(f.logFolder, f.job, "c", "d")
		})
	}
	header := strings.Repeat("column,", 1000) + "last"
	changeTest(t, "has the same wide header", "app.log", header+"\na\n", func(f followedLog, resume func()) {
		for _, row := range []string{"b", "c"} {
			rotations["rename"](f.logFolder)
			f.write("", header+"\n"+row+"\n")
		}
		resume()
		gets(f.logFolder, f.job, "b", "c", header, header)
		warnsOfNothing(f.T, f.log)
	})
}

func TestRotationIsFound(t *testing.T) {
	for _, names := range [][2]string{{"app.1.log", "app.2.log"}, {"app-1.log", "app-2.log"}} {
		for _, pattern := range []string{"app.log", "*.log"} {
			changeTest(t, names[0]+" for "+pattern, pattern, "a\n", func(f followedLog, resume func()) {
				f.write("", "b\n")
				succeeds(f.T, os.Rename(f.path, f.beside(names[1])))
				f.write("", "c\n")
				succeeds(f.T, os.Rename(f.path, f.beside(names[0])))
				f.write("", "d\n")
				resume()
				gets(f.logFolder, f.job, "b", "c", "d")
				warnsOfNothing(f.T, f.log)
			})
		}
	}
	for name, rotate := range rotations {
		followTest(t, name+" beside a link's target", func(l *logFolder) {
			log, link := readLog(l.T), l.TempDir()+"/current"
			l.write("", "a\n")
			succeeds(l.T, os.Symlink(l.path, link))
			job := linesOf([]string{link}, file.Follow())
			job.checkpoints = l.TempDir()
			job.mustRun(l.T, 1)
			for _, line := range []string{"b\n", "c\n"} {
				l.write("", line)
				rotate(l)
			}
			l.write("", "d\n")
			job.start(l.T)
			gets(l, job, "a", "b", "c", "d")
			warnsOfNothing(l.T, log)
		})
	}
}

func TestRotationThatCannotBeUnpacked(t *testing.T) {
	for _, pattern := range []string{"app.log", "app.log*"} {
		changeTest(t, "is reported for "+pattern, pattern, "a\n", func(f followedLog, resume func()) {
			f.write(".1.xz", xzData)
			succeeds(f.T, os.Remove(f.path))
			f.write("", "b\n")
			resume()
			gets(f.logFolder, f.job, "b")
			warnsOf(f.T, f.log, "only text and gzip can be read", f.path+".1.xz")
		})
		followTest(t, "was finished, for "+pattern, func(l *logFolder) {
			readLog(l.T)
			l.write("", "a\n")
			job := linesOf([]string{l.beside(pattern)}, file.Follow())
			job.checkpoints = l.TempDir()
			stop := job.start(l.T)
			gets(l, job, "a")
			l.rename("", ".1")
			l.write("", "b\n")
			gets(l, job, "b")
			l.write(".1.xz", xzData)
			succeeds(l.T, os.Remove(l.path+".1"))
			l.write("", "c\n")
			gets(l, job, "c")
			stop()
			l.write("", "d\n")
			job.start(l.T)
			gets(l, job, "d")
		})
	}
}

func TestNULsAfterCopyAndTruncate(t *testing.T) {
	for name, content := range map[string]string{"short": "a\n", "sparse": strings.Repeat(strings.Repeat("a", 999)+"\n", 200)} {
		changeTest(t, name, "app.log", content, func(f followedLog, resume func()) {
			// A writer that does not append goes on at its old offset.
			writer, err := os.OpenFile(f.path, os.O_WRONLY, 0)
			succeeds(f.T, err)
			rotations["copy and truncate"](f.logFolder)
			_, err = writer.WriteAt([]byte("b\n"), int64(len(content)))
			succeeds(f.T, err)
			succeeds(f.T, writer.Close())
			resume()
			gets(f.logFolder, f.job, "b")
			f.write("", "c\n")
			rotations["copy and truncate"](f.logFolder)
			gets(f.logFolder, f.job, "c")
			warnsOfNothing(f.T, f.log)
		})
	}
}
