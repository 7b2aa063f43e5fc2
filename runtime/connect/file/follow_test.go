package file_test

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/topoc-dev/topoc/runtime/connect/file"
)

// A logFolder changes a log as writers and logrotate do. It sets the times of
// files itself, because a test is quicker than the file system's clock.
type logFolder struct {
	*testing.T
	path  string
	clock int64
}

func (l *logFolder) touch(suffix string) {
	l.clock++
	succeeds(l.T, os.Chtimes(l.path+suffix, time.Time{}, time.Unix(l.clock, 0)))
}

func (l *logFolder) write(suffix, text string) {
	extend(l.T, l.path+suffix, text)
	l.touch(suffix)
}

func (l *logFolder) rename(from, to string) { succeeds(l.T, os.Rename(l.path+from, l.path+to)) }

func (l *logFolder) copy(from, to string, as func(string) string) {
	content, err := os.ReadFile(l.path + from)
	succeeds(l.T, err)
	l.write(to, as(string(content)))
}

func (l *logFolder) shift() {
	for _, pair := range [][2]string{{".2", ".3"}, {".1", ".2"}, {".2.gz", ".3.gz"}, {".1.gz", ".2.gz"}} {
		if _, err := os.Stat(l.path + pair[0]); err == nil {
			l.rename(pair[0], pair[1])
		}
	}
}

var rotations = map[string]func(*logFolder){
	"rename": func(l *logFolder) {
		l.shift()
		l.rename("", ".1")
	},
	"copy and truncate": func(l *logFolder) {
		l.shift()
		l.copy("", ".1", savedAs["plain"])
		succeeds(l.T, os.Truncate(l.path, 0))
	},
	"compress": func(l *logFolder) {
		l.shift()
		l.copy("", ".1.gz", gzipped)
		succeeds(l.T, os.Remove(l.path))
	},
}

func followTest(t *testing.T, name string, test func(*logFolder)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) { test(&logFolder{T: t, path: filepath.Join(t.TempDir(), "app.log")}) })
	})
}

// gets lets time pass, and checks what has come meanwhile, in any order.
func gets(l *logFolder, job *readJob[string], want ...string) {
	l.Helper()
	time.Sleep(7 * time.Second)
	synctest.Wait() // a listing that is due now would race with the test's next step
	sameTuples(l.T, slices.Sorted(slices.Values(job.take())), want...)
}

func TestFollowThroughRotation(t *testing.T) {
	for name, rotate := range rotations {
		for _, glob := range []string{"", "*"} {
			followTest(t, name+glob, func(l *logFolder) {
				l.write("", "a\nb")
				job := linesOf([]string{l.path + glob}, file.Follow())
				job.tasks, job.checkpoints = 3, l.TempDir()
				stop := job.start(l.T)
				gets(l, job, "a")
				l.write("", "b\nc")
				rotate(l)
				l.write("", "d, longer than the old file\n")
				gets(l, job, "bb", "c", "d, longer than the old file")
				l.write("", "e\n")
				rotate(l)
				l.write("", "f\n")
				gets(l, job, "e", "f")
				stop()

				l.write("", "g\n")
				rotate(l)
				l.write("", "h\n")
				job.tasks = 2
				job.start(l.T)
				gets(l, job, "g", "h")
			})
		}
		followTest(t, name+" twice while down", func(l *logFolder) {
			l.write(".1", "from before the first start\n")
			l.write("", "a\n")
			job := linesOf([]string{l.path}, file.Follow())
			job.checkpoints = l.TempDir()
			job.mustRun(l.T, 1)
			for _, line := range []string{"b\n", "c\n"} {
				l.write("", line)
				rotate(l)
			}
			job.start(l.T)
			gets(l, job, "a", "b", "c")
			l.write("", "d\n")
			gets(l, job, "d")
		})
		followTest(t, name+" faster than the scans", func(l *logFolder) {
			l.write("", "a\n")
			job := linesOf([]string{l.path}, file.Follow())
			job.start(l.T)
			for _, line := range []string{"b\n", "c\n", "d\n"} {
				time.Sleep(320 * time.Millisecond)
				l.write("", line)
				rotate(l)
				l.write("", "")
			}
			gets(l, job, "a", "b", "c", "d")
		})
		followTest(t, name+" of files with only a header", func(l *logFolder) {
			l.write("", "id,name\n")
			job := csvOf[person](l.path, file.Follow())
			job.checkpoints = l.TempDir()
			for _, rows := range []string{"", "1,a\n", "", "2,b\n", ""} {
				stop := job.start(l.T)
				time.Sleep(7 * time.Second)
				stop()
				l.write("", rows)
				rotate(l)
				l.write("", "id,name\n")
				l.clock += 10
			}
			sameTuples(l.T, job.got, person{1, "a"}, person{2, "b"})
		})
	}
}

func TestFollow(t *testing.T) {
	followTest(t, "a late write to the renamed file", func(l *logFolder) {
		l.write("", "a\n")
		job := linesOf([]string{l.path}, file.Follow())
		job.start(l.T)
		gets(l, job, "a")
		l.rename("", ".1")
		l.write("", "b\n")
		gets(l, job, "b")
		l.write(".1", "c\n")
		gets(l, job, "c")
	})
	followTest(t, "truncation", func(l *logFolder) {
		log := readLog(l.T)
		l.write("", "a\n")
		job := linesOf([]string{l.path}, file.Follow())
		stop := job.start(l.T)
		gets(l, job, "a")
		put(l.T, l.path, "b\n")
		gets(l, job, "b")
		stop()
		if !strings.Contains(log.String(), "no copy was found") {
			l.Errorf("log: %s", log)
		}
	})
	followTest(t, "new matches, and a slow copy", func(l *logFolder) {
		l.write("", "a\nb\n")
		job := linesOf([]string{filepath.Join(filepath.Dir(l.path), "*")}, file.Follow())
		job.tasks = 2
		job.start(l.T)
		gets(l, job, "a", "b")
		for _, line := range []string{"a\n", "b\n"} {
			l.write(".1", line)
			time.Sleep(3 * time.Second)
		}
		put(l.T, l.path, "c\n")
		l.write("x", "d\n")
		gets(l, job, "c", "d")
	})
	followTest(t, "UTF-16 rows that come a byte at a time", func(l *logFolder) {
		l.write("", "")
		job := csvOf[person](l.path, file.Follow())
		job.start(l.T)
		for _, b := range []byte(inUTF16(binary.LittleEndian, "\ufeffid;name\r\n1;\"😀\r\n\"\r\n2;partial")) {
			l.write("", string([]byte{b}))
			time.Sleep(200 * time.Millisecond)
		}
		sameTuples(l.T, job.take(), person{1, "😀\n"})
	})
}
