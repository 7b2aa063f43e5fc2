package topoimpl

import (
	"context"
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/engine"
	"github.com/topoc-dev/topoc/runtime/internal/state"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// A Watermark declares a component's `watermark` and `on_late`.
type Watermark struct {
	Lag, Idle, Ahead time.Duration
	SkipLate         bool
}

// An Order declares an input `ordered`.
type Order[T any] struct {
	// Name files the input's tuples in checkpoints.
	Name string
	// Compare orders tuples by their fields' values.
	Compare func(a, b *T) int
}

// Late returns the stream of the late tuples of s.
func Late[T any](s Stream[T]) Stream[topo.Late[T]] {
	late := Stream[topo.Late[T]]{
		Name:   "late(" + s.Name + ")",
		Append: func(l topo.Late[T], b []byte) ([]byte, error) { return s.Append(l.Tuple, AppendTime(b, l.Watermark)) },
		Decode: func(l *topo.Late[T], d *Decoder) {
			l.Watermark = d.Time()
			s.Decode(&l.Tuple, d)
		},
	}
	if s.Size != nil {
		late.Size = func(l topo.Late[T]) int { return s.Size(l.Tuple) }
	}
	if s.Copy != nil {
		late.Copy = func(l topo.Late[T], c *Copier) topo.Late[T] {
			l.Tuple = s.Copy(l.Tuple, c)
			return l
		}
	}
	return late
}

// LateOutput is the output of a source whose [Late] stream of s has a subscriber. It follows s.
func LateOutput[T any](s Stream[T]) Output {
	return engine.LateOutput[T, topo.Late[T]]{Stream: Late(s), Of: s.Name, Wrap: func(tuple T, watermark time.Time) topo.Late[T] {
		return topo.Late[T]{Tuple: tuple, Watermark: watermark}
	}}
}

// A Timer is a [KeyedTimer] of a bolt whose interface is B.
type Timer[B comparable] interface {
	state() engine.State
	bind(t *engine.Task, bolt B)
}

// A KeyedTimer declares a timer.
type KeyedTimer[B comparable, K any] struct {
	Name    string
	Was     string // its former name, if any
	ByClock bool
	Key     StateKey[K]
	Compare func(a, b *K) int
	// Index is [NativeTimerIndex] where that applies, and otherwise nil.
	Index func() TimerIndex[K]
	Fire  func(B, context.Context, K, time.Time) error
}

// A TimerIndex is opaque.
type TimerIndex[K any] struct {
	newIndex func(size int) state.Index[K, state.Deadline]
}

// NativeTimerIndex is [NativeIndex] for a timer.
func NativeTimerIndex[K comparable]() TimerIndex[K] {
	return TimerIndex[K]{state.NativeIndex[K, state.Deadline]}
}

func (k KeyedTimer[B, K]) state() engine.State {
	s := engine.TimerState[K]{Name: k.Name, Was: k.Was, ByClock: k.ByClock, Key: k.Key, Compare: k.Compare}
	if k.Index != nil {
		s.Index = k.Index().newIndex
	}
	return s
}

func (k KeyedTimer[B, K]) bind(t *engine.Task, bolt B) {
	engine.SetFire(t, k.Name, func(ctx context.Context, key K, at time.Time) error { return k.Fire(bolt, ctx, key, at) })
}

// TimerOf returns one of the task's timers.
func TimerOf[K any](t *topo.Task, name string) *topo.Timer[K] {
	return (*topo.Timer[K])(engine.TimerOf[K]((*engine.Task)(t), name))
}
