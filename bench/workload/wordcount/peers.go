package wordcount

import (
	"hash/maphash"
	"sync"
)

// Loop counts on one goroutine.
func Loop(lines []string, repeats int64) []Counts {
	counts := Counts{}
	for range repeats {
		for _, line := range lines {
			for word := range words(line) {
				counts.add(word)
			}
		}
	}
	return []Counts{counts}
}

// Channels counts with a goroutine and a channel for each task.
func Channels(lines []string, repeats int64) []Counts {
	const tasks, capacity = 2, 1024
	var (
		toSplit, toCount    [tasks]chan string
		splitting, counting sync.WaitGroup
	)
	for i := range tasks {
		toSplit[i], toCount[i] = make(chan string, capacity), make(chan string, capacity)
	}
	seed, counts := maphash.MakeSeed(), make([]Counts, tasks)
	for i := range tasks {
		splitting.Go(func() {
			for line := range toSplit[i] {
				for word := range words(line) {
					toCount[maphash.String(seed, word)%tasks] <- word
				}
			}
		})
		counting.Go(func() {
			own := Counts{}
			for word := range toCount[i] {
				own.add(word)
			}
			counts[i] = own
		})
	}
	for range repeats {
		for i, line := range lines {
			toSplit[i%tasks] <- line
		}
	}
	for _, c := range toSplit {
		close(c)
	}
	splitting.Wait()
	for _, c := range toCount {
		close(c)
	}
	counting.Wait()
	return counts
}
