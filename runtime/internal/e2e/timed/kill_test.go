package timed

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/e2e/child"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/desk"
	"github.com/topoc-dev/topoc/runtime/topo"
)

var (
	jobs = flag.Int("jobs", 3, "how many jobs to kill, several times each")
	seed = flag.Uint64("seed", 1, "the seed of their inputs, and of the moments and parallelisms")
)

const (
	killsPerJob   = 8
	checkpointDir = "checkpoints"
)

func TestMain(m *testing.M) {
	if child.Role() != "" {
		topo.Main(desk.NewDesk(desk.App{}))
	}
	os.Exit(m.Run())
}

// A kill comes delay after so many reports of a commit, or with none after the launch.
type kill struct {
	commits int
	delay   time.Duration
}

// runDesk runs one process to its end, or with a kill to that.
func runDesk(t *testing.T, job *desk.Job, flags []string, k *kill) (finished bool) {
	t.Helper()
	cmd := child.Command(t, "desk", append([]string{"-checkpoint-dir", checkpointDir, "-checkpoint-interval", "5ms"}, flags...)...)
	cmd.Dir = job.Dir
	sent, commits := false, 0
	send := func() {
		time.Sleep(k.delay)
		sent = cmd.Process.Kill() == nil
	}
	process := child.Start(t, cmd, child.Hooks{Stdout: func(line string) {
		if commits++; k != nil && line == desk.Committed && commits == k.commits {
			send()
		}
	}})
	if k != nil && k.commits == 0 {
		send()
	}
	hung := process.Wait()
	t.Logf("%v, %+v: %v", flags, k, cmd.ProcessState)
	// On Windows a killed process exits with 1, and unlike a failed one says nothing.
	code := cmd.ProcessState.ExitCode()
	killed := sent && (code == -1 || code == 1 && !strings.Contains(process.Stderr(), "topology desk"))
	if hung || code != 0 && !killed {
		t.Fatalf("the process failed or hung:\n%s", process.Stderr())
	}
	job.CheckKept()
	return code == 0
}

func randomParallelism(random *rand.Rand) (flags []string) {
	for _, component := range []string{"prices", "lines", "watch"} {
		flags = append(flags, "-parallelism", fmt.Sprintf("%s=%d", component, 1+random.IntN(5)))
	}
	return flags
}

func TestAKilledProcessGivesTheResultOfAPlainComputation(t *testing.T) {
	for n := range *jobs {
		t.Run(fmt.Sprint("seed=", *seed+uint64(n)), func(t *testing.T) {
			random := rand.New(rand.NewPCG(*seed+uint64(n), 0))
			job := desk.NewJob(t, random)
			var flags []string
			worthwhile := map[uint64]bool{} // the restored checkpoints that had held tuples and timers
			for i := range killsPerJob {
				k := kill{commits: 1 + random.IntN(12), delay: time.Duration(random.Int64N(int64(30 * time.Millisecond)))}
				if i%4 == 3 {
					k.commits = 0 // about when it restores
				}
				if runDesk(t, job, flags, &k) {
					break
				}
				pending := desk.PendingIn(t, filepath.Join(job.Dir, checkpointDir))
				if t.Logf("%+v", pending); pending.Held > 0 && pending.Timers > 0 {
					worthwhile[pending.Checkpoint] = true
				}
				if i%3 != 1 {
					flags = randomParallelism(random)
				}
			}
			job.Hurry()
			runDesk(t, job, flags, nil)
			job.CheckOutput()
			if len(worthwhile) < 2 {
				t.Errorf("only %d of the restored checkpoints had both held tuples and timers", len(worthwhile))
			}
		})
	}
}
