//go:build unix

package file_test

import (
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"testing"
)

// pipeToStdin replaces standard input until the test ends.
func pipeToStdin(t *testing.T) (send func(string), end func()) {
	r, w, err := os.Pipe()
	succeeds(t, err)
	before := os.Stdin
	os.Stdin = r
	t.Cleanup(func() { os.Stdin, _, _ = before, w.Close(), r.Close() })
	return func(text string) {
		_, err := w.WriteString(text)
		succeeds(t, err)
	}, func() { succeeds(t, w.Close()) }
}

func TestNothingReadsStandardInputAfterTheRun(t *testing.T) {
	send, end := pipeToStdin(t)
	send("a\n")
	job := linesOf(nil)
	stop := job.start(t)
	for len(job.take()) == 0 {
		runtime.Gosched()
	}
	for !isReading() {
		runtime.Gosched()
	}
	stop()
	send("b\n")
	end()
	if rest, err := io.ReadAll(os.Stdin); string(rest) != "b\n" || err != nil {
		t.Errorf("standard input has %q, %v", rest, err)
	}
}

func TestNextRunGoesOnWithStandardInput(t *testing.T) {
	send, end := pipeToStdin(t)
	var want []person
	text := "name,id\n"
	for id := range int64(300) {
		want = append(want, person{id, "a\nb"})
		text += fmt.Sprintf("\"a\nb\",%d\n", id)
	}
	cut := len(text) - len("b\",299\n")
	send(text[:cut])
	job := csvOf[person]("-")
	for len(job.got) < len(want)-1 {
		job.mustRun(t, 1)
	}
	send(text[cut:])
	end()
	job.mustRun(t, 0)
	sameTuples(t, job.got, want...)
}

// isReading reports whether a goroutine waits for more of a pipe.
func isReading() bool {
	stacks := make([]byte, 1<<20)
	return strings.Contains(string(stacks[:runtime.Stack(stacks, true)]), "(*pipeSource).serve")
}
