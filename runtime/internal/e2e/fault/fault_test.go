//go:build unix

package fault

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/e2e/child"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/ledger"
)

var (
	faults = flag.Int("faults", 0, "how many random faults to inject")
	jobs   = flag.Int("jobs", 4, "how many jobs share the random faults, all at once")
	seed   = flag.Uint64("seed", 1, "the seed of the random faults")
)

func startFlowing(t *testing.T) *job {
	j := startJob(t, "", withCheckpoints...)
	j.awaitFlow()
	return j
}

// atEachIndex returns a test in which the faults take turns, until all three slots or nodes have had one.
func atEachIndex(series ...fault) func(*testing.T) {
	return func(t *testing.T) {
		j := startFlowing(t)
		for victim := range slots {
			j.suffer(series[victim%len(series)], victim)
		}
		j.finish()
	}
}

func TestResultsStayExact(t *testing.T) {
	child.Together(t, map[string]func(*testing.T){
		"killed workers":     atEachIndex(killWorker),
		"frozen workers":     atEachIndex(freezeReplace, freeze),
		"killed nodes":       atEachIndex(killNode),
		"cuts and a standby": atEachIndex(cutBriefly, cutForLong, useStandby),
	})
}

func TestOtherEndings(t *testing.T) {
	child.Together(t, map[string]func(*testing.T){
		"a stalled bolt is no lost worker": func(t *testing.T) {
			j := startFlowing(t)
			before := j.opens()
			j.suffer(floodStalled, 0)
			if j.opens() != before {
				t.Error("the job rolled back")
			}
			j.finish()
		},
		"a rolling restart repeats nothing": func(t *testing.T) {
			j := startFlowing(t)
			for _, w := range j.active() {
				j.stopWorker(w)
				j.addWorker()
				j.awaitFlow()
			}
			if j.finish(); j.redone > 0 {
				t.Errorf("%d orders were emitted again", j.redone)
			}
		},
		"a lost worker without checkpoints fails the job": func(t *testing.T) {
			j := startJob(t, "")
			j.Await("output", func() bool { return j.output.Read(ledger.EntriesFile) != "" })
			j.expectExit(func() { j.active()[1].End(syscall.SIGKILL) }, 1, "worker 1", "checkpoints")
			if totals := j.output.Read(ledger.TotalsFile); strings.Count(totals, "\n") > 1 { // more than the header
				t.Errorf("the job went on to write totals:\n%s", totals)
			}
		},
		"the documented permissions are enough": func(t *testing.T) {
			const password = "for-this-test"
			config := "WORDCOUNT_PASSWORD: " + password + "\n" + documented(t, "hcl")
			j := startJob(t, config, append([]string{"-job=wordcount", "-nats-user=wordcount", "-nats-password=" + password}, withCheckpoints...)...)
			j.awaitFlow()
			j.suffer(handOver, 0)
			j.finish()
			for _, w := range j.workers {
				if strings.Contains(strings.ToLower(w.Stderr()), "permission") {
					t.Errorf("%s was denied something", w.Name())
				}
			}
		},
		"a user's error ends every worker": func(t *testing.T) {
			j := startFlowing(t)
			j.addStandby()
			j.expectExit(func() { j.pull(jam) }, 1, errJammed.Error(), "shipping")
		},
	})
}

// documented returns the block of the deployment page that is in the language.
func documented(t *testing.T, language string) string {
	page, err := os.ReadFile("../../../../docs/deployment.md")
	_, rest, _ := strings.Cut(string(page), "```"+language)
	block, _, found := strings.Cut(rest, "```")
	if !found {
		t.Fatalf("no %s block on the page: %v", language, err)
	}
	return block
}

func TestRandomFaults(t *testing.T) {
	if *faults == 0 {
		t.Skip("-faults is not set")
	}
	subtests := map[string]func(*testing.T){}
	for index := range min(*jobs, *faults) {
		subtests[fmt.Sprint("job ", index)] = func(t *testing.T) {
			random := rand.New(rand.NewPCG(*seed, uint64(index)))
			j := startFlowing(t)
			for n := index; n < *faults; n += *jobs {
				time.Sleep(time.Duration(random.Int64N(int64(300 * time.Millisecond))))
				j.suffer(allFaults[random.IntN(len(allFaults))], random.IntN(slots))
			}
			j.finish()
		}
	}
	child.Together(t, subtests)
}
