package topoimpl

import (
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/engine"
	"github.com/topoc-dev/topoc/runtime/internal/eventtime"
)

// A Window declares a window that takes Ts, keeps an accumulator A for each key K, and emits Rs.
type Window[T any, K comparable, A, R any] struct {
	Name        string
	Was         string // its former name, if any
	Parallelism int
	Stream      Stream[T]
	TimedBy     string // the path of its time, unless it has a TimeOf
	From        []string
	By          Grouping[T]
	Shape       Shape
	// Two tuples have equal Ks exactly when the grouping encodes their keys alike.
	// With `by global`, K is struct{} and both of these are left out.
	Key   StateKey[K]
	KeyOf func(*T) K

	Accumulator Accumulator[T, A]
	Output      Stream[R]
	// Result fills in a zero R, keeps no pointer to that, and leaves the accumulator with the value that it had.
	Result func(result *R, key K, start, end time.Time, total *A) error
}

// An Accumulator holds the generated functions of a window's aggregates. The zero A is empty.
type Accumulator[T, A any] struct {
	// Aggregates is the window's `out` in one spelling. Stored windows cannot follow a change of it.
	Aggregates string
	Type       string // as in a [Field]
	Codec      Codec[A]
	Size       func(A) int // bytes outside the struct; nil for none

	// Add may keep the value of the tuple, but neither pointer.
	Add func(a *A, tuple *T, place *Place)
	// Merge neither changes other, nor keeps a part of it that either could change later.
	Merge func(a, other *A)
	// UsesOrigin says that Add looks at the place, which may otherwise be nil.
	UsesOrigin bool
	// KeepsAll says that an A holds every tuple, so that combining would gain nothing.
	KeepsAll bool
	// IsFlat says that an A holds no memory outside its struct, however many tuples it has had.
	IsFlat bool
	// Distinct is for a sliding window that has such an aggregate.
	Distinct SlidingDistinct[A]
}

// A Place says where a tuple stands among those of its window.
type Place = struct {
	// At is the event time, in nanoseconds since 1970.
	At int64
	// Of equal times, tuples that have an Origin come first, by that and then by
	// Number. The others follow by their values, and have the Number 0.
	Origin string
	Number uint64
}

// SlidingDistinct lets a sliding window keep one running count of each value, where
// merging the sets of its slices for each result would repeat the work of every tuple.
type SlidingDistinct[A any] struct {
	// MergeOthers is Merge for all the other aggregates.
	MergeOthers func(a, other *A)
	// Count adds change, which is 1 or -1, to running's count of each value that the slice has.
	Count func(running, slice *A, change int32)
	// Lend gives total the sets of running, for one call of Result.
	Lend func(total, running *A)
}

func (w Window[T, K, A, R]) declare(g *graph) {
	a, distinct := w.Accumulator, w.Accumulator.Distinct
	g.components = append(g.components, engine.Window[T, K, A, R]{
		Name: w.Name, Was: w.Was, Parallelism: w.Parallelism, Output: w.Output, Result: w.Result,
		Input: engine.Subscription[T]{Stream: w.Stream, From: w.From, By: w.By.spec},
		Aggregation: engine.Aggregation[T, K, A]{
			Shape: w.Shape.shape, TimedBy: w.TimedBy, Key: w.Key, KeyOf: w.KeyOf,
			Aggregates: a.Aggregates, Type: a.Type, Codec: a.Codec, Size: a.Size, Add: a.Add, UsesOrigin: a.UsesOrigin, KeepsAll: a.KeepsAll,
			Merger: eventtime.Merger[A]{Merge: a.Merge, IsFlat: a.IsFlat, MergeOthers: distinct.MergeOthers, Count: distinct.Count, Lend: distinct.Lend},
		},
	}.Component())
}

// A Shape says which windows there are.
type Shape struct{ shape eventtime.Shape }

// Tumbling is the shape `tumbling length`.
func Tumbling(length time.Duration) Shape { return Shape{eventtime.Sliding(length, length)} }

// Sliding is the shape `sliding length every every`.
func Sliding(length, every time.Duration) Shape { return Shape{eventtime.Sliding(length, every)} }

// Session is the shape `session gap`.
func Session(gap time.Duration) Shape { return Shape{eventtime.Session(gap)} }

// Days is the shape `tumbling day in zone`. The empty zone is UTC, and any other needs package time/tzdata.
func Days(zone string) Shape { return Shape{eventtime.Calendar(eventtime.Day, zone)} }

// Weeks is [Days] for weeks.
func Weeks(zone string) Shape { return Shape{eventtime.Calendar(eventtime.Week, zone)} }

// Months is [Days] for months.
func Months(zone string) Shape { return Shape{eventtime.Calendar(eventtime.Month, zone)} }

// Last returns the last instant of the tumbling window that has an event time.
func (s Shape) Last(at int64) int64 {
	if at == eventtime.Beginning {
		return at
	}
	return s.shape.Slice(at).Last
}
