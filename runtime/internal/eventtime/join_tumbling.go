package eventtime

import (
	"sync"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/runtime/internal/wheel"
)

// A tumblingJoin is a [Join] of the tuples of one window. They all
// have one deadline, so a window keeps them unsorted and drops them at once.
type tumblingJoin[L, R any, K comparable] struct {
	open      Table[int64, *joinWindow[L, R, K]] // by deadline
	deadlines wheel.Wheel
	spare     sync.Pool
	left      tumblingInput[L, R, K]
	right     tumblingInput[R, L, K]
}

type joinWindow[L, R any, K comparable] struct {
	keys  Table[K, joinSlots]
	left  tupleList[L]
	right tupleList[R]
}

// A tupleList has one input's tuples in a window, as they came.
type tupleList[T any] struct {
	nodes []listNode[T]
	marks listMarks
	first uint64 // the number under which nodes[0] was saved
}

// A listNode is one of a key's tuples in a window. Its slot is one more than its index.
type listNode[T any] struct {
	tuple    T
	previous uint32
}

// A windowView is a [joinWindow] as the input of Ts sees it. The zero value is no window.
type windowView[T, U any, K comparable] struct {
	keys   *Table[K, joinSlots]
	tuples *tupleList[T]
	others *tupleList[U]
}

func (w *joinWindow[L, R, K]) fromLeft() windowView[L, R, K] {
	return windowView[L, R, K]{&w.keys, &w.left, &w.right}
}

func (w *joinWindow[L, R, K]) fromRight() windowView[R, L, K] {
	return windowView[R, L, K]{&w.keys, &w.right, &w.left}
}

type tumblingInput[T, U any, K comparable] struct {
	joinSide[T, U, K]
	shape     Shape
	otherTime Field[U]
	count     int
	windows   func(yield func(deadline int64))
	open      func(deadline int64) windowView[T, U, K]
	// recent is the window of the last tuple, while that is open.
	recent     windowView[T, U, K]
	recentSpan Span

	ledger      listLedger
	otherLedger *listLedger
	deleted     []Entry[uint64, int] // the first number of each list that has gone, and how many were saved
	numbered    uint32               // lists
}

func newTumblingJoin[L, R any, K comparable](left joinSide[L, R, K], right joinSide[R, L, K], shape Shape) *tumblingJoin[L, R, K] {
	j := new(tumblingJoin[L, R, K])
	j.left = newTumblingInput(j, left, right.Time, shape, (*joinWindow[L, R, K]).fromLeft)
	j.right = newTumblingInput(j, right, left.Time, shape, (*joinWindow[L, R, K]).fromRight)
	j.left.otherLedger, j.right.otherLedger = &j.right.ledger, &j.left.ledger
	return j
}

func newTumblingInput[L, R, T, U any, K comparable](
	j *tumblingJoin[L, R, K], side joinSide[T, U, K], otherTime Field[U], shape Shape, view func(*joinWindow[L, R, K]) windowView[T, U, K],
) tumblingInput[T, U, K] {
	return tumblingInput[T, U, K]{
		joinSide: side, shape: shape, otherTime: otherTime,
		open: func(deadline int64) windowView[T, U, K] { return view(j.window(deadline)) },
		windows: func(yield func(int64)) {
			for _, e := range j.open.Entries {
				yield(e.Key)
			}
		},
	}
}

// window opens the window if need be.
func (j *tumblingJoin[L, R, K]) window(deadline int64) *joinWindow[L, R, K] {
	w, isNew := j.open.Get(deadline)
	if isNew {
		if *w, _ = j.spare.Get().(*joinWindow[L, R, K]); *w == nil {
			*w = new(joinWindow[L, R, K])
		}
		j.deadlines.Add(wheel.Item{At: deadline})
	}
	return *w
}

func (j *tumblingJoin[L, R, K]) Left() JoinInput[L]  { return &j.left }
func (j *tumblingJoin[L, R, K]) Right() JoinInput[R] { return &j.right }

func (j *tumblingJoin[L, R, K]) Next(before int64) (deadline int64, ok bool) {
	item, ok := j.deadlines.First(before)
	return item.At, ok
}

func (j *tumblingJoin[L, R, K]) Expire(before int64) {
	for deadline, ok := j.Next(before); ok; deadline, ok = j.Next(before) {
		j.deadlines.Drop()
		index := j.open.Find(deadline)
		w := j.open.Entries[index].Value
		if !j.left.close(w.fromLeft(), deadline) || !j.right.close(w.fromRight(), deadline) {
			return
		}
		w.keys.Clear()
		j.open.Delete(index)
		j.spare.Put(w)
	}
}

func (in *tumblingInput[T, U, K]) Add(tuples []T, _ int64) {
	for i := range tuples {
		tuple := &tuples[i]
		at := in.Time.At(tuple)
		for slot, isFirst := in.store(at, tuple); slot != 0; {
			other := &in.recent.others.nodes[slot-1]
			if isFirst && in.otherLedger.isOpen() {
				in.otherLedger.change(&in.recent.others.marks, in.recentSpan.Last, int(slot-1))
			}
			if !in.pair(max(at, in.otherTime.At(&other.tuple)), tuple, &other.tuple) {
				return
			}
			slot = other.previous
		}
	}
}

// store makes a tuple's window the recent one, and returns the slot of its last partner
// there, and whether it is the input's first tuple of its key.
func (in *tumblingInput[T, U, K]) store(at int64, tuple *T) (partner uint32, isFirst bool) {
	if in.recent.keys == nil || !in.recentSpan.Has(at) {
		in.recentSpan = in.shape.Slice(at)
		if in.recent = in.open(in.recentSpan.Last); in.ledger.isOpen() {
			in.ledger.touch(&in.recent.tuples.marks, in.recentSpan.Last)
		}
	}
	lists, _ := in.recent.keys.Get(in.KeyOf(tuple))
	previous, tuples := lists[in.side], in.recent.tuples
	tuples.nodes = append(tuples.nodes, listNode[T]{*tuple, previous})
	lists[in.side] = uint32(len(tuples.nodes))
	in.count++
	return lists[in.side^1], previous == 0
}

// close removes the input's tuples from a window.
func (in *tumblingInput[T, U, K]) close(w windowView[T, U, K], deadline int64) (goOn bool) {
	if in.isOuter && !in.each(w, func(i uint32, isMatched bool) bool {
		return isMatched || in.expired(deadline, &w.tuples.nodes[i].tuple, nil)
	}) {
		return false
	}
	if w == in.recent {
		in.recent = windowView[T, U, K]{}
	}
	if saved := in.ledger.removeList(&w.tuples.marks); saved > 0 {
		in.deleted = append(in.deleted, Entry[uint64, int]{w.tuples.first, saved})
	} else if !in.ledger.isOpen() {
		in.deleted = nil
	}
	const spareNodes = 16
	tuples := w.tuples.nodes
	if in.count -= len(tuples); cap(tuples) > 8*len(tuples)+spareNodes {
		tuples = nil
	}
	clear(tuples)
	w.tuples.nodes = tuples[:0]
	return true
}

// each needs no flag to tell which tuples are matched: their partners are still there.
func (in *tumblingInput[T, U, K]) each(w windowView[T, U, K], yield func(i uint32, isMatched bool) bool) (goOn bool) {
	for i := range w.keys.Entries {
		lists := &w.keys.Entries[i].Value
		for slot := lists[in.side]; slot != 0; slot = w.tuples.nodes[slot-1].previous {
			if !yield(slot-1, lists[in.side^1] != 0) {
				return false
			}
		}
	}
	return true
}

func (in *tumblingInput[T, U, K]) Deadline(at int64) int64 { return in.shape.Slice(at).Last }

func (in *tumblingInput[T, U, K]) Len() int { return in.count }

// Save numbers a tuple by its list, in the upper half, and its index there.
func (in *tumblingInput[T, U, K]) Save(begin Begin, put PutJoined[T]) {
	if in.ledger.begin(begin, in.count) {
		in.deleted, in.numbered = nil, 0
		in.windows(func(deadline int64) { in.ledger.rewind(&in.open(deadline).tuples.marks, deadline) })
	}
	for _, list := range in.deleted {
		for i := range uint64(list.Value) {
			put(checkpoint.Deleted, list.Key+i, nil, false)
		}
	}
	in.deleted, in.recent = nil, windowView[T, U, K]{} // so that the next tuple touches its list
	for _, marks := range in.ledger.takeTouched() {
		w := in.open(marks.at)
		list := w.tuples
		if marks.saved == 0 {
			list.first, in.numbered = uint64(in.numbered)<<32, in.numbered+1
		}
		if marks.saved == 0 && len(w.keys.Entries) <= 2*len(list.nodes) { // spares each tuple the search for its key
			in.each(w, func(i uint32, isMatched bool) bool {
				put(checkpoint.Added, list.first+uint64(i), &list.nodes[i].tuple, isMatched)
				return true
			})
			marks.saved = len(list.nodes)
		}
		marks.save(len(list.nodes), func(kind checkpoint.SectionKind, i int) {
			tuple := &list.nodes[i].tuple
			put(kind, list.first+uint64(i), tuple, w.keys.Entries[w.keys.Find(in.KeyOf(tuple))].Value[in.side^1] != 0)
		})
	}
}

func (in *tumblingInput[T, U, K]) Restore(tuple *T, _ bool) { in.store(in.Time.At(tuple), tuple) }
