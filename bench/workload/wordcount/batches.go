package wordcount

import (
	"hash/maphash"
	"slices"
	"sync"

	"github.com/topoc-dev/topoc/bench/workload/batch"
)

// Batches counts with a goroutine and a channel of recycled batches for each task.
// BenchmarkBatchSizes found the sizes.
func Batches(lines []string, repeats int64) []Counts { return batches(lines, repeats, 64, 4096) }

func batches(lines []string, repeats int64, depth, size int) []Counts {
	const tasks, linesPerBatch = 2, 256
	var (
		toSplit, toCount    [tasks]batch.Queue[string]
		splitting, counting sync.WaitGroup
	)
	for i := range tasks {
		toSplit[i], toCount[i] = batch.NewQueue[string](depth, linesPerBatch), batch.NewQueue[string](tasks*depth, size)
	}
	seed, counts := maphash.MakeSeed(), make([]Counts, tasks)
	for i := range tasks {
		splitting.Go(func() { splitBatches(toSplit[i], toCount, seed) })
		counting.Go(func() {
			own := Counts{}
			for in := range toCount[i].All() {
				for _, word := range in {
					own.add(word)
				}
			}
			counts[i] = own
		})
	}
	turn := 0
	for range repeats {
		for run := range slices.Chunk(lines, linesPerBatch) {
			q := toSplit[turn%tasks]
			q.Send(append(q.Take(), run...))
			turn++
		}
	}
	for _, q := range toSplit {
		q.Close()
	}
	splitting.Wait()
	for _, q := range toCount {
		q.Close()
	}
	counting.Wait()
	return counts
}

func splitBatches(from batch.Queue[string], to [2]batch.Queue[string], seed maphash.Seed) {
	out := [2][]string{to[0].Take(), to[1].Take()}
	for in := range from.All() {
		for _, line := range in {
			for word := range words(line) {
				i := maphash.String(seed, word) % 2
				if out[i] = append(out[i], word); len(out[i]) == cap(out[i]) {
					to[i].Send(out[i])
					out[i] = to[i].Take()
				}
			}
		}
	}
	for i, q := range to {
		q.Send(out[i])
	}
}
