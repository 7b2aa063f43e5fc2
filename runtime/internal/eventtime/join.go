package eventtime

import "github.com/topoc-dev/topoc/internal/checkpoint"

// A JoinSpec describes a join of Ls and Rs that have equal keys K.
type JoinSpec[L, R any, K comparable] struct {
	Left  JoinInputSpec[L, K]
	Right JoinInputSpec[R, K]
	// Lower and Upper bound a right tuple's time less that of its left partners.
	Lower, Upper int64
	// Tumbling takes their place, unless it is the zero Shape.
	Tumbling Shape

	// Pair gets each pair, and each tuple that turns out to have no partner as it is added.
	// Expired gets the other tuples that have none, in the order of their deadlines.
	//
	// Neither may keep a pointer or use the join. If one returns false, the
	// join stops short, and is good for nothing more.
	Pair    func(at int64, left *L, right *R) (goOn bool)
	Expired func(deadline int64, left *L, right *R) (goOn bool)
}

// A JoinInputSpec describes one input of a join.
type JoinInputSpec[T any, K comparable] struct {
	Time  Field[T]
	KeyOf func(*T) K
	// IsOptional asks for the tuples of the other input that find no partner.
	IsOptional bool
}

// A Join keeps the tuples of two inputs until their deadlines have passed.
// A tuple's deadline is the last time that a partner of it can have.
type Join[L, R any] interface {
	Left() JoinInput[L]
	Right() JoinInput[R]
	// Next returns the first deadline, if that is before a time.
	Next(before int64) (deadline int64, ok bool)
	// Expire removes the tuples whose deadlines are before a time.
	Expire(before int64)
}

// A JoinInput has the tuples of one input of a [Join].
type JoinInput[T any] interface {
	// Add pairs tuples that are not behind a watermark, and copies those that can pair again.
	Add(tuples []T, watermark int64)
	// Deadline returns that of a tuple with this time, or Beginning if it can have no partner.
	Deadline(at int64) int64
	Len() int
	// Save gives put the tuples. One that has found its first partner counts as changed.
	Save(begin Begin, put PutJoined[T])
	// Restore copies a tuple that Save has given, without pairing it again.
	Restore(tuple *T, isMatched bool)
}

// A PutJoined takes one entry of a Save, whose key is its number: a tuple, and whether it has
// had a partner. A deletion has no tuple.
type PutJoined[T any] = func(kind checkpoint.SectionKind, number uint64, tuple *T, isMatched bool)

// NewJoin returns an empty join.
func NewJoin[L, R any, K comparable](spec JoinSpec[L, R, K]) Join[L, R] {
	left := joinSide[L, R, K]{JoinInputSpec: spec.Left, isOuter: spec.Right.IsOptional, pair: spec.Pair, expired: spec.Expired}
	right := joinSide[R, L, K]{JoinInputSpec: spec.Right, side: 1, isOuter: spec.Left.IsOptional, pair: swapped(spec.Pair), expired: swapped(spec.Expired)}
	if spec.Tumbling != (Shape{}) {
		return newTumblingJoin(left, right, spec.Tumbling)
	}
	return newIntervalJoin(left, right, spec.Lower, spec.Upper)
}

// A joinSide is a join as its input of Ts sees it. The other input has Us.
type joinSide[T, U any, K comparable] struct {
	JoinInputSpec[T, K]
	side          uint8 // in a [joinSlots]
	isOuter       bool  // a T with no partner is a result
	pair, expired func(int64, *T, *U) bool
}

// joinSlots leads to one key's tuples of the left input, and of the right. The slot 0 stands for none.
type joinSlots [2]uint32

func swapped[L, R any](f func(int64, *L, *R) bool) func(int64, *R, *L) bool {
	return func(at int64, right *R, left *L) bool { return f(at, left, right) }
}
