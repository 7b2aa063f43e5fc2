package connecttest_test

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/topoc-dev/topoc/runtime/connect/connecttest"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// Package rehearsal's tests plant each kind of fault, and examples/connector passes.
// This is about how a fault reaches the user, so it takes a process whose tests fail.
const runFaulty = "CONNECTTEST_RUN_FAULTY"

func TestAFaultFailsItsSubtest(t *testing.T) {
	if os.Getenv(runFaulty) != "" {
		t.Run("source", testSourceWithNoPosition)
		t.Run("sink", testSinkThatDropsAll)
		return
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run", "^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), runFaulty+"=1")
	output, err := cmd.CombinedOutput()
	if err == nil {
		t.Error("the faulty connectors have passed")
	}
	for _, want := range []string{
		"--- PASS: " + t.Name() + "/source/no_kill",
		"--- FAIL: " + t.Name() + "/source/stop_and_go_on",
		": repeated: 0, 1, 2\n",
		"--- FAIL: " + t.Name() + "/sink/no_checkpoints",
		": lost: 0, 1, 2, 3, 4, 5\n",
		"connecttest_test.go:",
	} {
		if !strings.Contains(string(output), want) {
			t.Errorf("the output lacks %q", want)
		}
	}
	if t.Failed() {
		t.Logf("%s", output)
	}
}

func number(n int) int { return n }

func testSourceWithNoPosition(t *testing.T) {
	connecttest.TestSource(t, func(*testing.T) connecttest.Source[int] {
		var input []int
		return connecttest.Source[int]{
			Record: number,
			Add: func(_ int, records []int) error {
				input = append(input, records...)
				return nil
			},
			New: func(t *topo.Task, out *topo.Emitter[int]) (topo.Spout, error) {
				rest := input
				return topo.SpoutFunc(func(context.Context) error {
					if t.Index() > 0 || len(rest) == 0 {
						return topo.ErrDone
					}
					out.Emit(rest[0])
					rest = rest[1:]
					return nil
				}), nil
			},
		}
	})
}

func testSinkThatDropsAll(t *testing.T) {
	connecttest.TestSink(t, func(*testing.T) connecttest.Sink[int] {
		return connecttest.Sink[int]{
			Record: number,
			New: func(*topo.Task) (func(context.Context, int) error, error) {
				return func(context.Context, int) error { return nil }, nil
			},
			Published: func() ([]int, error) { return nil, nil },
		}
	})
}
