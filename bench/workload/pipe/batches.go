package pipe

import (
	"sync"

	"github.com/topoc-dev/topoc/bench/workload/batch"
	"github.com/topoc-dev/topoc/bench/workload/tally"
)

// Batches sends n tuples, with a goroutine and a channel of recycled batches for each task.
// BenchmarkBatchSizes found the sizes, with which all batches stay in the cache.
func Batches(n int64) tally.Sum { return batches(n, 4, 1024) }

func batches(n int64, depth, size int) tally.Sum {
	const tasks = 2
	var (
		toIdentity [tasks]batch.Queue[Pair]
		forwarding sync.WaitGroup
	)
	toSink := batch.NewQueue[Pair](tasks*depth, size)
	for i := range tasks {
		toIdentity[i] = batch.NewQueue[Pair](depth, size)
		forwarding.Go(func() {
			for in := range toIdentity[i].All() {
				out := toSink.Take()
				for _, p := range in { //nolint:staticcheck // a stage that does any work looks at each tuple
					out = append(out, p)
				}
				toSink.Send(out)
			}
		})
	}
	go func() {
		for i, turn := int64(0), 0; i < n; turn++ {
			q := toIdentity[turn%tasks]
			out := q.Take()
			for end := min(n, i+int64(size)); i < end; i++ {
				out = append(out, Pair{Number: i, Weight: 1})
			}
			q.Send(out)
		}
		for _, q := range toIdentity {
			q.Close()
		}
		forwarding.Wait()
		toSink.Close()
	}()
	var sum tally.Sum
	for in := range toSink.All() {
		for _, p := range in {
			sum.Add(p.Number, p.Weight)
		}
	}
	return sum
}
