package file_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/topoc-dev/topoc/runtime/connect/file"
)

func numberedLines(prefix string, n int) (lines []string, content string) {
	for i := range n {
		lines = append(lines, fmt.Sprintf("%s%04d", prefix, i))
	}
	return lines, strings.Join(lines, "\n") + "\n"
}

func TestCSVResumesAtEveryStep(t *testing.T) {
	content, want := "Report\nname;id\n", []person{}
	for i := range int64(700) {
		want = append(want, person{i, strings.Repeat("é", 100) + "\n😀"})
		content += fmt.Sprintf("\"%s\";%d\n", want[i].Name, i)
	}
	content += "last;x\n"
	for name, save := range savedAs {
		t.Run(name, func(t *testing.T) {
			readLog(t)
			var bad []file.BadRecord
			path := tempInput(t, save(content))
			job := csvOf[person](path, keepBad(&bad))
			job.checkpoints = t.TempDir()
			runs := 0
			for ; len(bad) == 0 && runs < 100; runs++ {
				job.mustRun(t, 1)
				if runs%2 == 0 { // so that it is checked instead of sought
					succeeds(t, os.Chtimes(path, time.Time{}, time.Unix(int64(runs), 0)))
				}
			}
			job.mustRun(t, 0)
			sameTuples(t, job.got, want...)
			if runs < 10 || len(bad) != 1 || bad[0].Line != 1403 {
				t.Errorf("%d runs, bad records %v", runs, bad)
			}
		})
	}
}

func TestResumeWithOtherTasksAndMatches(t *testing.T) {
	dir := t.TempDir()
	job := linesOf([]string{filepath.Join(dir, "*")})
	job.checkpoints = t.TempDir()
	var want []string
	for i, tasks := range []int{1, 3, 3, 2, 2, 5, 1, 4} {
		name := fmt.Sprint(9 - i)
		lines, content := numberedLines(name, 3000)
		want = append(want, lines...)
		put(t, filepath.Join(dir, name), content)
		job.tasks = tasks
		job.mustRun(t, 1000+200*i)
	}
	job.mustRun(t, 0)
	slices.Sort(want)
	sameTuples(t, slices.Sorted(slices.Values(job.got)), want...)
}

func TestNewMatchesAvoidATaskThatHasEnded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		put(t, filepath.Join(dir, "0"), "\xff\n"+strings.Repeat("x\n", 100))
		// The handler gives the task with no file the time to end.
		job := linesOf([]string{filepath.Join(dir, "*")}, file.OnBadRecord(func(file.BadRecord) error {
			time.Sleep(time.Millisecond)
			return nil
		}))
		job.tasks, job.checkpoints = 2, t.TempDir()
		job.mustRun(t, 1)
		put(t, filepath.Join(dir, "1"), "a\n")
		put(t, filepath.Join(dir, "2"), "b\n")
		job.mustRun(t, 0)
		sameTuples(t, job.got[100:], "a", "b")
	})
}

func TestChangeWhileDown(t *testing.T) {
	lines, content := numberedLines("", 2000)
	for name, test := range map[string]struct {
		change func(t *testing.T, path string)
		says   string
	}{
		"edited":    {func(t *testing.T, p string) { put(t, p, strings.Replace(content, "0500", "XXXX", 1)) }, "has changed"},
		"truncated": {func(t *testing.T, p string) { put(t, p, content[:100]) }, "has changed"},
		"removed":   {func(t *testing.T, p string) { succeeds(t, os.Remove(p)) }, "is gone"},
		"zipped":    {change: func(t *testing.T, p string) { put(t, p, gzipped(content)) }},
		"renamed":   {change: func(t *testing.T, p string) { succeeds(t, os.Rename(p, p+"2")) }},
	} {
		t.Run(name, func(t *testing.T) {
			path := tempInput(t, content)
			succeeds(t, os.Chtimes(path, time.Time{}, time.Unix(1, 0)))
			put(t, path+"empty", "")
			job := linesOf([]string{path + "*"})
			job.checkpoints = t.TempDir()
			job.mustRun(t, 1000)
			test.change(t, path)
			if err := job.run(t.Context(), 0); test.says != "" {
				failsWith(t, err, path, test.says)
			} else {
				succeeds(t, err)
				sameTuples(t, job.got, lines...)
			}
		})
	}
}

func TestAppendWhileDown(t *testing.T) {
	for _, test := range []struct{ before, added string }{{"a\n", "b\n"}, {"a", "\r\nb"}, {"a\r", "\nb"}, {"a\r", "b"}, {"a", "b\n"}} {
		path := tempInput(t, test.before)
		job := linesOf([]string{path})
		job.checkpoints = t.TempDir()
		job.mustRun(t, 1)
		extend(t, path, test.added)
		if err := job.run(t.Context(), 0); test.before+test.added == "ab\n" {
			failsWith(t, err, path, "last line")
		} else {
			succeeds(t, err)
			sameTuples(t, job.got, "a", "b")
		}
	}
}

func TestTruncationWhileReadingIsRefused(t *testing.T) {
	path := tempInput(t, "\xff\n"+strings.Repeat("x\n", 100_000))
	job := linesOf([]string{path}, file.OnBadRecord(func(file.BadRecord) error { return os.Truncate(path, 0) }))
	failsWith(t, job.run(t.Context(), 0), path, "has changed")
}
