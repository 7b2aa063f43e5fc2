package topo_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/topo"
	"github.com/topoc-dev/topoc/runtime/topoimpl"
)

// A large tuple has one of the sizes that a bolt is given two at a time.
type large [5]int64

type largeHandler = func(context.Context, large) error

// sendLarge runs the tuples 0 to n-1 into a bolt that has a tick in each period.
func sendLarge(t *testing.T, n int64, period time.Duration, handle largeHandler) (ticks int, err error) {
	stream := topoimpl.Stream[large]{Name: "Large"}
	src := topoimpl.Spout{Name: "src", Parallelism: 1, Outputs: []topoimpl.Output{stream}, New: func(t *topo.Task) (topo.Spout, error) {
		out := topoimpl.Emitter[large](t, "Large")
		return topo.SpoutFunc(func(context.Context) error {
			for i := range n {
				out.Emit(large{4: i})
			}
			return topo.ErrDone
		}), nil
	}}
	sink := topoimpl.Bolt[*testBolt]{
		Name: "sink", Parallelism: 1, Every: period,
		Tick: func(*testBolt, context.Context, time.Time) error { ticks++; return nil },
		Inputs: []topoimpl.Input[*testBolt]{topoimpl.Subscription[*testBolt, large]{
			Stream: stream, From: []string{"src"}, By: topoimpl.Global[large](),
			Handler: func(*testBolt) largeHandler { return handle },
		}},
		New: func(*topo.Task) (*testBolt, error) { return new(testBolt), nil },
	}
	err = topoimpl.NewTopology("test", src, sink).Run(t.Context())
	return ticks, err
}

func TestLargeTuplesComeOnceWhereverATickFalls(t *testing.T) {
	for _, period := range []int{4, 5, 7} {
		bubble(t, fmt.Sprint(period), func(t *testing.T) {
			var got []int64
			ticks, err := sendLarge(t, 2000, time.Duration(period)*time.Millisecond, func(_ context.Context, l large) error {
				got = append(got, l[4])
				time.Sleep(time.Millisecond)
				return nil
			})
			if noError(t, err); !slices.Equal(got, sequence(2000)) || ticks < 2000/(period+2) {
				t.Errorf("%d ticks among %v", ticks, got)
			}
		})
	}
}

func TestALargeTuplesErrorEndsTheRunThere(t *testing.T) {
	for _, bad := range []int64{1500, 1501} {
		bubble(t, fmt.Sprint(bad), func(t *testing.T) {
			var last int64
			_, err := sendLarge(t, 2000, time.Hour, func(_ context.Context, l large) error {
				if last = l[4]; last == bad {
					return errBoom
				}
				time.Sleep(time.Millisecond)
				return nil
			})
			if !errors.Is(err, errBoom) || last != bad {
				t.Errorf("error %v after tuple %d", err, last)
			}
		})
	}
}
