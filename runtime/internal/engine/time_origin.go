package engine

import "encoding/binary"

// An originListener is told where the tuples to come are from.
type originListener interface{ SetOrigin(string) }

// needsLabels reports whether ordered inputs are to be told the split of each tuple.
func (e *Emitter[T]) needsLabels() bool {
	source, _ := e.task.stage.splitSource()
	return source != nil && len(e.ordered) > 0
}

func (e *Emitter[T]) isLabelled() bool {
	t := e.task
	return t.time.origin == e.labelled && (!t.stage.time.hasRival || t.chain.splits.lastSender == &e.labelled)
}

func (e *Emitter[T]) label() {
	t, splits, origin := e.task, e.task.chain.splits, e.task.time.origin
	_, reordered := t.stage.splitSource()
	switch e.labelled = origin; {
	case origin == "":
	case reordered:
		// Its order is not that of the split's other senders.
		split, turn := cutTurn(origin)
		origin = split + "\xff" + t.stage.Name + "\x00" + turn
	case t.stage.time.hasRival:
		// Runs are numbered across the rivals' links, and after those of any earlier start.
		splits.lastSender, splits.runs = &e.labelled, splits.runs+1
		origin = string(binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64([]byte(origin), t.recovery.epoch), splits.runs))
	}
	for _, l := range e.ordered {
		l.SetOrigin(origin)
	}
}

// A fused bolt's held tuples may be restored to another task than their split is. The
// order in which one task would have handled them all then shows in no link. So with
// checkpoints, their origins end in a turn: the tuple's time in each ordered input of the
// chain, last first, and then the epoch in which it was read. A last byte counts those
// words, and is the zero that ends an origin if there are none.

func cutTurn(origin string) (split, turn string) {
	last := len(origin) - 1
	if start := last - 8*int(origin[last]); start >= 0 && start < last {
		return origin[:start], origin[start:last]
	}
	return origin, ""
}

// A turnMaker puts a word before the turns of origins. It remembers the latest, to spare allocations.
type turnMaker struct {
	origin, result string
	word           uint64
}

func (m *turnMaker) with(origin string, word uint64) string {
	if origin == "" {
		return ""
	}
	if origin != m.origin || word != m.word {
		split, turn := cutTurn(origin)
		made := append(binary.BigEndian.AppendUint64(append(make([]byte, 0, 128), split...), word), turn...)
		*m = turnMaker{origin: origin, word: word, result: string(append(made, byte(len(turn)/8+1)))}
	}
	return m.result
}
