//go:build unix

package pipeline

import (
	"flag"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/e2e/child"
)

var (
	faults = flag.Int("faults", 0, "how many random faults to inject")
	seed   = flag.Uint64("seed", 1, "the seed of the random faults and moments")
)

// dawdle moves what follows to a seeded point between two checkpoints.
func dawdle(random *rand.Rand) {
	time.Sleep(time.Duration(random.Int64N(int64(300 * time.Millisecond))))
}

func TestResultsStayExact(t *testing.T) {
	child.Together(t, map[string]func(*testing.T){
		"kills and rescales": func(t *testing.T) {
			j, random := startJob(t, alone), rand.New(rand.NewPCG(*seed, 0))
			for _, m := range append(allMoments, anyTime, anyTime) {
				dawdle(random)
				j.suffer(kill, m)
			}
			j.suffer(scaleUp, beforeCommit)
			j.suffer(scaleDown, inKafkaTransaction)
			j.suffer(stayDown, inKafkaTransaction)
			j.finish()
		},
		"connections and partitions": func(t *testing.T) {
			j := startJob(t, alone)
			// A cut keeps the commit from the server. With dropped replies it succeeds unheard.
			j.suffer(cutBroker, inKafkaTransaction)
			j.suffer(muteBroker, inKafkaTransaction)
			j.suffer(cutDatabase, inSQLTransaction)
			j.suffer(muteDatabase, inSQLTransaction)
			j.suffer(addPartition, anyTime)
			j.finish()
		},
		"restarted servers": func(t *testing.T) {
			j := startJob(t, ownServers)
			j.suffer(restartDatabase, inSQLTransaction)
			j.suffer(restartBroker, inKafkaTransaction)
			j.finish()
		},
		"workers": func(t *testing.T) {
			j := startJob(t, clustered)
			j.suffer(kill, beforeCommit)
			j.suffer(freeze, inKafkaTransaction)
			j.suffer(freeze, inSQLTransaction)
			j.suffer(stopAndRescale, anyTime)
			j.finish()
		},
		"other inputs on workers": func(t *testing.T) {
			t.Run("webhook", takeRequests)
			t.Run("table", followTable)
			t.Run("Parquet", readFiles)
		},
	})
}

func TestRandomFaults(t *testing.T) {
	if *faults == 0 {
		t.Skip("-faults is not set")
	}
	series := func(s setup, count int) func(*testing.T) {
		return func(t *testing.T) {
			j, random := startJob(t, s), rand.New(rand.NewPCG(*seed, uint64(s)))
			for range count {
				dawdle(random)
				j.suffer(faultsOf[s][random.IntN(len(faultsOf[s]))], allMoments[random.IntN(len(allMoments))])
			}
			j.finish()
		}
	}
	// The slower a setup recovers, the fewer it gets.
	onOwnServers, inCluster := *faults/6, *faults/3
	child.Together(t, map[string]func(*testing.T){
		"own servers": series(ownServers, onOwnServers),
		"cluster":     series(clustered, inCluster),
		"one process": series(alone, *faults-onOwnServers-inCluster),
	})
}
