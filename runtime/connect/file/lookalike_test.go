package file_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/connect/file"
)

// A scene is a folder of files, some of which only look like rotations, and a job that follows them.
type scene struct {
	*logFolder // whose suffixes are whole names
	job        *readJob[string]
	log        *strings.Builder
	stop       func()
}

func sceneTest(t *testing.T, name, pattern string, test func(*scene)) {
	followTest(t, name, func(l *logFolder) {
		l.path = filepath.Dir(l.path) + string(filepath.Separator)
		s := &scene{logFolder: l, job: linesOf([]string{l.path + pattern}, file.Follow()), log: readLog(l.T)}
		s.job.checkpoints = l.TempDir()
		test(s)
	})
}

func (s *scene) start() { s.stop = s.job.start(s.T) }

func (s *scene) gets(want ...string) {
	s.Helper()
	gets(s.logFolder, s.job, want...)
}

// save compresses the text if the name says so.
func (s *scene) save(name, text string) {
	if strings.HasSuffix(name, ".gz") {
		text = gzipped(text)
	}
	s.write(name, text)
}

// remove holds on to the inode, since the real clock may not tell its next owner from this one.
func (s *scene) remove(name string) {
	succeeds(s.T, os.Rename(s.path+name, filepath.Join(s.TempDir(), "gone")))
}

func (s *scene) hasWarned(words string) {
	s.Helper()
	if s.stop(); !strings.Contains(s.log.String(), words) {
		s.Errorf("the log does not say %q:\n%s", words, s.log)
	}
}

func TestNewFileThatStartsAsARemovedNamesake(t *testing.T) {
	for _, names := range [][2]string{
		{"data.csv", "data-1.csv"}, {"data.csv", "data.2.csv"}, {"data.csv", "data-2024-01-02.csv"},
		{"clicks", "clicks-1"}, {"part.001.gz", "part.002.gz"}, {"part.1.jsonl.gz", "part.2.jsonl.gz"},
	} {
		sceneTest(t, names[1], "*", func(s *scene) {
			s.save(names[0], "a\n")
			s.start()
			s.gets("a")
			s.remove(names[0])
			s.save(names[1], "a\nb\n")
			s.gets("a", "b")
		})
		sceneTest(t, names[1]+" with no following", "*", func(s *scene) {
			s.save(names[0], "a\n")
			s.save("z", strings.Repeat("z\n", 1000))
			job := linesOf([]string{s.path + "*"})
			job.checkpoints = s.job.checkpoints
			job.mustRun(s.T, 2)
			job.take()
			s.remove(names[0])
			s.save(names[1], "a\nb\n")
			job.mustRun(s.T, 0)
			sameTuples(s.T, job.take()[:2], "a", "b")
		})
	}
}

func TestNamesakesThatAreFilesOfTheirOwn(t *testing.T) {
	for _, twin := range []string{"data-1.csv", "data-2024-01-01.csv"} {
		sceneTest(t, "twins from the start: "+twin, "*", func(s *scene) {
			s.write("data.csv", "a\nb\n")
			s.write(twin, "a\n")
			s.start()
			s.gets("a", "a", "b")
		})
		sceneTest(t, "an unfinished line waits in "+twin, "*", func(s *scene) {
			s.write("data.csv", "a\n")
			s.write(twin, "b")
			s.start()
			s.gets("a")
			s.write(twin, "c\n")
			s.gets("bc")
		})
	}
	sceneTest(t, "a twin that comes later", "*", func(s *scene) {
		s.write("data.csv", "a\n")
		s.start()
		s.gets("a")
		s.write("data-1.csv", "a\n")
		s.gets("a")
		s.hasWarned("read as a new file")
	})
	sceneTest(t, "each has its rotations", "*", func(s *scene) {
		s.write("clicks", "a\n")
		s.write("clicks-1", "b\n")
		s.start()
		s.gets("a", "b")
		s.write("clicks-1.1", "b\n")
		time.Sleep(time.Second)
		put(s.T, s.path+"clicks-1", "c\n")
		s.gets("c")
	})
	sceneTest(t, "the paths do not match them", "app.log", func(s *scene) {
		s.write("app.log", "a\n")
		s.start()
		s.gets("a")
		s.rename("app.log", "app.1.log")
		for _, name := range []string{"app-8080.log", "app_2.log.gz", "app-12345678.log", "app.log.tmp"} {
			s.save(name, "stranger\n")
		}
		s.write("app.log", "b\n")
		s.gets("b")
		s.hasWarned("app-8080.log")
	})
}

// A file that may be a copy is held back until it has rested, and no longer.
func TestTwinIsReadOnceItHasRested(t *testing.T) {
	for name, change := range map[string]struct {
		text string
		want []string
	}{
		"touched":  {"", []string{"a", "b"}},
		"extended": {"c\n", []string{"a", "b", "c"}},
	} {
		sceneTest(t, name, "*", func(s *scene) {
			s.write("data.csv", "a\nb\nc\n")
			s.start()
			s.gets("a", "b", "c")
			s.write("data-1.csv", "a\nb\n")
			time.Sleep(1100 * time.Millisecond)
			s.write("data-1.csv", change.text)
			time.Sleep(4900 * time.Millisecond)
			sameTuples(s.T, s.job.take())
			time.Sleep(time.Second)
			sameTuples(s.T, s.job.take(), change.want...)
		})
	}
}

func TestTwoRotationsWhileDown(t *testing.T) {
	rotateTwice := func(s *scene, older, newer string) {
		s.write("app.log", "a\n")
		s.start()
		s.gets("a")
		s.stop()
		s.write("app.log", "b\n")
		if strings.HasSuffix(older, ".gz") {
			s.save(older, "a\nb\n")
			s.remove("app.log")
		} else {
			s.rename("app.log", older)
		}
		s.save(newer, "c\n")
		s.write("app.log", "d\n")
		s.start()
	}
	for _, names := range [][2]string{
		{"app.2.log.gz", "app.1.log"}, {"app-1.log.gz", "app-2.log"},
		{"app.log.2024-01-31T10:00:00", "app.log.2024-01-31T11:00:00"}, {"app-20240131T100000Z.log", "app-20240131T110000Z.log"},
	} {
		sceneTest(t, names[0], "app.log", func(s *scene) {
			rotateTwice(s, names[0], names[1])
			s.gets("b", "c", "d")
		})
	}
	sceneTest(t, "unknown names", "app.log", func(s *scene) {
		rotateTwice(s, "app.log.monday", "app.log.tuesday")
		s.gets("b", "d")
		s.hasWarned("app.log.monday")
	})
}

func TestRotationsThatTakeADetour(t *testing.T) {
	for name, rotate := range map[string]func(*scene){
		"gzip to a draft": func(s *scene) {
			s.rename("app.log", "app.log.1")
			s.copy("app.log.1", "app.log.1.tmp", gzipped)
			time.Sleep(time.Second)
			s.rename("app.log.1.tmp", "app.log.1.gz")
			s.remove("app.log.1")
		},
		"a copy of a draft": func(s *scene) {
			s.rename("app.log", "app.log.1.tmp")
			time.Sleep(time.Second)
			s.copy("app.log.1.tmp", "app.log.1", savedAs["plain"])
			time.Sleep(time.Second)
			s.remove("app.log.1.tmp")
		},
		"gzip in another folder": func(s *scene) {
			s.copy("app.log", "old/app.log.1.gz", gzipped)
			s.remove("app.log")
		},
		"a copy in another folder": func(s *scene) {
			s.copy("app.log", "old/app.log.1", savedAs["plain"])
			time.Sleep(time.Second)
			put(s.T, s.path+"app.log", "")
		},
		"an archive": func(s *scene) {
			s.write("app.log.1.tar.gz", gzipped("app.log\x00\x00\x00a\n"))
			s.remove("app.log")
		},
	} {
		sceneTest(t, name, "**/app.log*", func(s *scene) {
			succeeds(s.T, os.Mkdir(s.path+"old", 0o700))
			s.write("app.log", "a\n")
			s.start()
			s.gets("a")
			rotate(s)
			s.write("app.log", "b\n")
			s.gets("b")
		})
	}
	sceneTest(t, "a backup is left", "app.log", func(s *scene) {
		s.write("app.log", "a\n")
		s.start()
		s.gets("a")
		s.rename("app.log", "app.log~")
		s.write("app.log", "a\nb\n")
		s.gets("b")
	})
}

// A shorter file at a followed path may be the same one, being written anew.
func TestShortLivedSuccessor(t *testing.T) {
	succeed := func(s *scene, lines ...string) {
		s.write("app.log", "#\n1\n"+strings.Repeat("x\n", 100))
		s.start()
		time.Sleep(time.Second)
		s.job.take()
		s.remove("app.log")
		for _, line := range lines {
			s.write("app.log", line+"\n")
			time.Sleep(400 * time.Millisecond)
		}
		s.remove("app.log")
	}
	sceneTest(t, "is read if it differs", "app.log", func(s *scene) {
		succeed(s, "#", "a", "b", "c")
		s.gets("#", "a", "b", "c")
	})
	sceneTest(t, "is reported if it never did", "app.log", func(s *scene) {
		succeed(s, "#", "1", "x", "x")
		s.gets()
		s.hasWarned("before anything was read")
	})
}
