package eventtime

import (
	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/runtime/internal/invariants"
	"github.com/topoc-dev/topoc/runtime/internal/wheel"
)

// An intervalJoin is a [Join] by `within`.
type intervalJoin[L, R any, K comparable] struct {
	keys  Table[K, joinSlots] // only those that have a tuple
	left  intervalInput[L, R, K]
	right intervalInput[R, L, K]
}

type intervalInput[T, U any, K comparable] struct {
	joinSide[T, U, K]
	// A partner's time is that of a T, moved by first at least and by last at most.
	first, last offset
	keys        *Table[K, joinSlots]
	tuples      forest[T, K]
	others      *forest[U, K]
	// byTime has the slots of all keys. Like a tree it keeps those of one time
	// in the order that they came, so its first is the first of a tree.
	byTime wheel.Wheel
}

func newIntervalJoin[L, R any, K comparable](left joinSide[L, R, K], right joinSide[R, L, K], lower, upper int64) *intervalJoin[L, R, K] {
	j := new(intervalJoin[L, R, K])
	j.left = intervalInput[L, R, K]{joinSide: left, first: offsetOf(lower), last: offsetOf(upper), keys: &j.keys, others: &j.right.tuples}
	j.right = intervalInput[R, L, K]{joinSide: right, first: j.left.last.negated(), last: j.left.first.negated(), keys: &j.keys, others: &j.left.tuples}
	return j
}

func (j *intervalJoin[L, R, K]) Left() JoinInput[L]  { return &j.left }
func (j *intervalJoin[L, R, K]) Right() JoinInput[R] { return &j.right }

func (j *intervalJoin[L, R, K]) Next(before int64) (deadline int64, ok bool) {
	deadline = min(j.left.next(before), j.right.next(before))
	return deadline, deadline < before
}

func (j *intervalJoin[L, R, K]) Expire(before int64) {
	// Only if both inputs give results must they take turns.
	for j.left.isOuter && j.right.isOuter {
		turn := j.right.next(before)
		if turn == before {
			break
		}
		if !j.left.expire(turn+1) || !j.right.expire(j.left.next(before)) {
			return
		}
	}
	if j.left.expire(before) && j.right.expire(before) {
		j.left.compact()
		j.right.compact()
	}
}

func (in *intervalInput[T, U, K]) Add(tuples []T, watermark int64) {
	for i := range tuples {
		tuple := &tuples[i]
		at, key := in.Time.At(tuple), in.KeyOf(tuple)
		partners := in.partners(at)
		stays := partners.First <= partners.Last && partners.Last >= watermark
		var trees *joinSlots
		if stays {
			trees, _ = in.keys.Get(key)
		} else if index := in.keys.Find(key); index >= 0 {
			trees = &in.keys.Entries[index].Value
		}
		isMatched := false
		if trees != nil {
			for slot := in.others.seek(&trees[in.side^1], partners.First); slot != 0 && in.others.nodes[slot].at <= partners.Last; {
				other := &in.others.nodes[slot]
				if !in.pair(max(at, other.at), tuple, &other.tuple) {
					return
				}
				if !other.isMatched {
					in.others.touch(slot)
				}
				isMatched, other.isMatched, slot = true, true, other.next
			}
		}
		if stays {
			in.store(trees, at, key, tuple, isMatched)
		} else if in.isOuter && !isMatched && !in.pair(max(at, partners.Last), tuple, nil) {
			return
		}
	}
}

// partners returns the times that a tuple's partners can have. First is after Last if there are none.
func (in *intervalInput[T, U, K]) partners(at int64) Span {
	return Span{max(in.first.move(at), Earliest), min(in.last.move(at), Latest)}
}

func (in *intervalInput[T, U, K]) Deadline(at int64) int64 {
	if partners := in.partners(at); partners.First <= partners.Last {
		return partners.Last
	}
	return Beginning
}

func (in *intervalInput[T, U, K]) store(trees *joinSlots, at int64, key K, tuple *T, isMatched bool) {
	tree := &trees[in.side]
	in.tuples.insert(tree, at, key, tuple, isMatched)
	in.byTime.Add(wheel.Item{At: at, Ref: uint64(*tree)})
}

// timeBound returns the time that a tuple is before, if its deadline is before another.
func (in *intervalInput[T, U, K]) timeBound(before int64) int64 {
	if before > Latest {
		return Latest + 1
	}
	return min(in.last.negated().move(before), Latest+1)
}

// next returns the first deadline, or the bound if none is before that.
func (in *intervalInput[T, U, K]) next(before int64) int64 {
	if item, ok := in.byTime.First(in.timeBound(before)); ok {
		return in.partners(item.At).Last
	}
	return before
}

func (in *intervalInput[T, U, K]) expire(before int64) (goOn bool) {
	for bound := in.timeBound(before); ; {
		item, ok := in.byTime.First(bound)
		if !ok {
			return true
		}
		in.byTime.Drop()
		n := &in.tuples.nodes[item.Ref]
		if in.isOuter && !n.isMatched && !in.expired(in.partners(n.at).Last, &n.tuple, nil) {
			return false
		}
		index := in.keys.Find(n.key)
		trees := &in.keys.Entries[index].Value
		if slot := in.tuples.removeFirst(&trees[in.side]); invariants.Enabled {
			invariants.Check(uint64(slot) == item.Ref, "a join's tuples expire in the order of their trees")
		}
		if *trees == (joinSlots{}) {
			in.keys.Delete(index)
		}
	}
}

// compact stores the tuples anew if they are few for their memory, and so has
// the next Save give them all. Those that have left pay for both.
func (in *intervalInput[T, U, K]) compact() {
	if !in.tuples.isSparse() {
		return
	}
	nodes := in.tuples.nodes
	in.tuples, in.byTime = forest[T, K]{}, wheel.Wheel{}
	for i := range nodes {
		if n := &nodes[i]; n.isLive {
			trees, _ := in.keys.Get(n.key)
			trees[in.side] = 0
		}
	}
	for i := range nodes {
		if n := &nodes[i]; n.isLive {
			trees, _ := in.keys.Get(n.key)
			in.store(trees, n.at, n.key, &n.tuple, n.isMatched)
		}
	}
}

func (in *intervalInput[T, U, K]) Len() int { return in.tuples.count }

func (in *intervalInput[T, U, K]) Save(begin Begin, put PutJoined[T]) {
	nodes := in.tuples.nodes
	in.tuples.ledger.save(begin, in.tuples.count, len(nodes), func(slot uint) bool { return nodes[slot].isLive }, func(kind checkpoint.SectionKind, slot uint) {
		if n := &nodes[slot]; n.isLive {
			put(kind, uint64(slot), &n.tuple, n.isMatched)
		} else {
			put(kind, uint64(slot), nil, false)
		}
	})
}

func (in *intervalInput[T, U, K]) Restore(tuple *T, isMatched bool) {
	key := in.KeyOf(tuple)
	trees, _ := in.keys.Get(key)
	in.store(trees, in.Time.At(tuple), key, tuple, isMatched)
}

// An offset is a duration that can always be negated, as the least int64 cannot.
type offset struct {
	size       uint64
	isNegative bool
}

func offsetOf(d int64) offset {
	if d < 0 {
		return offset{-uint64(d), true}
	}
	return offset{uint64(d), false}
}

func (o offset) negated() offset { return offset{o.size, !o.isNegative} }

// move adds the offset to a time. It gives Beginning or End where that would overflow.
func (o offset) move(at int64) int64 {
	if o.isNegative {
		return at - int64(min(o.size, uint64(at-Beginning)))
	}
	return at + int64(min(o.size, uint64(End-at)))
}
