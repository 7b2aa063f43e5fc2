//go:build unix

package file_test

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/topoc-dev/topoc/runtime/connect/file"
)

func TestFollowMoreFilesThanMayBeOpen(t *testing.T) {
	var before syscall.Rlimit
	succeeds(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &before))
	succeeds(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 64, Max: before.Max}))
	t.Cleanup(func() { succeeds(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &before)) })

	followTest(t, "100 files", func(l *logFolder) {
		job := linesOf([]string{l.beside("*")}, file.Follow())
		job.tasks, job.checkpoints = 2, l.TempDir()
		for _, round := range []string{"first", "second"} {
			lines, _ := numberedLines(round, 100)
			for i, line := range lines {
				extend(l.T, l.beside(fmt.Sprint("host", i)), line+"\n")
			}
			if round == "first" {
				job.start(l.T)
			}
			gets(l, job, lines...)
		}
	})
}
