package engine

import "github.com/zeebo/xxh3"

// A tupleDealer finds the tasks for the stored tuples of an input, as its grouping would now.
type tupleDealer[T any] struct {
	tasks  []*Task
	stored storedState
	key    []byte
}

// deal gives each of this worker's tasks that is to have the tuple a copy. It was stored by the task at an index.
func (d *tupleDealer[T]) deal(input *Subscription[T], index int, tuple T, give func(*Task, T)) (err error) {
	tasks, wasAll := d.tasks, d.stored.grouping == groupingNames[All]
	to := tasks[index%len(tasks):][:1]
	switch kind := input.By.Kind; {
	case wasAll && kind == All && index == 0:
		// Each task has its own, since one may be behind the others. New tasks follow the first.
		to = append(to[:1:1], tasks[min(d.stored.tasks, len(tasks)):]...)
	case wasAll && kind == All && index < len(tasks):
	case wasAll && index > 0:
		return nil
	case kind == All:
		to = tasks
	case kind == Global:
		to = tasks[:1]
	case kind == Fields, kind == PartialKey:
		d.key, err = input.By.Key.Append(d.key[:0], tuple)
		if first, second := twoTaskIndexes(xxh3.Hash(d.key), len(tasks)); kind == Fields || to[0].index != second {
			to = tasks[first:][:1]
		}
	}
	for _, t := range to {
		if own := tuple; t.isLocal() {
			if len(to) > 1 {
				own, _, _ = (&copier[T]{errs: t.failures.at("restoring " + input.Stream.Name), stream: input.Stream}).copy(tuple, false)
			}
			give(t, own)
		}
	}
	return err
}
