package file_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// followAWhile runs the job in a synctest bubble for some listings, and stops it.
func (j *readJob[T]) followAWhile(t *testing.T) {
	stop := j.start(t)
	time.Sleep(1900 * time.Millisecond)
	stop()
}

// replaceUnnoticeably removes a file, and makes one of the same size and time.
func replaceUnnoticeably(t *testing.T, old, successor, content string) {
	t.Helper()
	info, err := os.Stat(old)
	succeeds(t, err)
	if info.Size() != int64(len(content)) {
		t.Fatalf("%s has %d bytes, not %d", old, info.Size(), len(content))
	}
	// Made first, it cannot get the old inode within one tick of the file system's clock.
	draft := put(t, filepath.Join(t.TempDir(), "draft"), content)
	succeeds(t, os.Chtimes(draft, time.Time{}, info.ModTime()))
	succeeds(t, os.Remove(old))
	succeeds(t, os.Rename(draft, successor))
}

func warnsOfNothing(t *testing.T, log *strings.Builder) {
	t.Helper()
	if strings.Contains(log.String(), "level=WARN") {
		t.Errorf("the log has a warning:\n%s", log)
	}
}

// warnsOf wants one warning with the message, and that to name the file.
func warnsOf(t *testing.T, log *strings.Builder, message, path string) {
	t.Helper()
	count := 0
	for line := range strings.Lines(log.String()) {
		if strings.Contains(line, "level=WARN") && strings.Contains(line, message) && strings.Contains(line, filepath.Base(path)) {
			count++
		}
	}
	if count != 1 {
		t.Errorf("%d warnings say %q of %s:\n%s", count, message, path, log)
	}
}
