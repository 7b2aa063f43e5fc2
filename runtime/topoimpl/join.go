package topoimpl

import (
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/engine"
)

// A Join declares a join of Ls and Rs that have equal keys K, which emits Ps.
type Join[L, R any, K comparable, P any] struct {
	Name        string
	Was         string // its former name, if any
	Parallelism int
	Left        JoinInput[L, K]
	Right       JoinInput[R, K]
	// Lower and Upper are the bounds of `within`.
	Lower, Upper time.Duration
	// Tumbling takes their place, unless it is the zero Shape.
	Tumbling Shape

	Output Stream[P]
	// Pair gets nil only for an optional input. Its result may hold the pointers, since Emit copies what they lead to.
	Pair func(left *L, right *R) P
}

// A JoinInput declares one input of a [Join].
type JoinInput[T any, K comparable] struct {
	// Name is that of the input's field in the result, and files its tuples in checkpoints.
	Name     string
	Stream   Stream[T]
	TimedBy  string // as in a [Window]
	From     []string
	By       Grouping[T]
	Optional bool
	// Two tuples have equal Ks exactly when the groupings encode their keys alike.
	KeyOf func(*T) K
}

func (j Join[L, R, K, P]) declare(g *graph) {
	g.components = append(g.components, engine.Join[L, R, K, P]{
		Name: j.Name, Was: j.Was, Parallelism: j.Parallelism, Left: j.Left.input(), Right: j.Right.input(),
		Lower: j.Lower, Upper: j.Upper, Tumbling: j.Tumbling.shape, Output: j.Output, Pair: j.Pair,
	}.Component())
}

func (in JoinInput[T, K]) input() engine.JoinInput[T, K] {
	return engine.JoinInput[T, K]{
		Subscription: engine.Subscription[T]{Stream: in.Stream, From: in.From, By: in.By.spec},
		Name:         in.Name, TimedBy: in.TimedBy, Optional: in.Optional, KeyOf: in.KeyOf,
	}
}
