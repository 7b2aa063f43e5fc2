package joined

import (
	"context"
	"encoding/binary"
	"errors"
	"testing"
	"testing/synctest"

	"github.com/topoc-dev/topoc/runtime/topo"
	"github.com/topoc-dev/topoc/runtime/topoimpl"
)

// numbers declares by hand what no .topo file can: a join of the ids of asks and replies whose
// own functions misbehave. Every tuple has one time, and the bolt that is fused to the join fails.
func (j *job) numbers(keyOf func(*int64) int64, pair func(left, right *int64) int64) *topo.Topology {
	type handler = func(context.Context, int64) error
	stream := func(name string) topoimpl.Stream[int64] {
		return topoimpl.Stream[int64]{
			Name:   name,
			Append: func(n int64, b []byte) ([]byte, error) { return binary.LittleEndian.AppendUint64(b, uint64(n)), nil },
			Decode: func(n *int64, d *topoimpl.Decoder) { *n = int64(d.Uint64()) },
			TimeOf: func(int64) int64 { return 0 },
		}
	}
	input := func(name string) topoimpl.JoinInput[int64, int64] {
		by := topoimpl.Fields(topoimpl.Key[int64]{Name: "none", Append: func(b []byte, _ int64) ([]byte, error) { return b, nil }})
		return topoimpl.JoinInput[int64, int64]{Name: name, Stream: stream(name), From: []string{"events"}, By: by, KeyOf: keyOf, Optional: true}
	}
	return topoimpl.NewTopology("numbers",
		topoimpl.StructType("ask", topoimpl.Field{Name: "id", Type: "int64"}),
		topoimpl.StructType("reply", topoimpl.Field{Name: "id", Type: "int64"}),
		topoimpl.Spout{
			Name: "events", Parallelism: 1, Outputs: []topoimpl.Output{stream("ask"), stream("reply")},
			New: func(t *topo.Task) (topo.Spout, error) {
				return j.spout(func(e event) { topoimpl.Emitter[int64](t, e.kind).Emit(e.id) })
			},
		},
		topoimpl.Join[int64, int64, int64, int64]{
			Name: "match", Parallelism: 1, Left: input("ask"), Right: input("reply"), Output: stream("pair"), Pair: pair,
		},
		topoimpl.Bolt[*handler]{
			Name: "sink", Parallelism: 1,
			New: func(*topo.Task) (*handler, error) {
				return new(func(context.Context, int64) error { return errors.New("the sink is full") }), nil
			},
			Inputs: []topoimpl.Input[*handler]{topoimpl.Subscription[*handler, int64]{
				Stream: stream("pair"), From: []string{"match"}, By: topoimpl.Fused[int64](), Handler: func(h *handler) handler { return *h },
			}},
		})
}

func TestAPanicOverAKeyEndsTheRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j := newJob(t, t.TempDir())
		j.start(j.numbers(func(*int64) int64 { panic("no key") }, nil))
		j.send(ask(1, "", 0))
		j.wantFailure("join match", "handling ask", "panic: no key")
	})
}

func TestAFailureCutsALongRunOfResultsShort(t *testing.T) {
	for name, cause := range map[string]func(*job){
		"pairs":                  func(j *job) { j.send(reply(0, "", 0), reply(0, "", 0)) },
		"tuples with no partner": func(j *job) { close(j.events) },
	} {
		synctest.Test(t, func(t *testing.T) {
			j, results := newJob(t, t.TempDir()), 0
			j.start(j.numbers(func(*int64) int64 { return 0 }, func(_, _ *int64) int64 { results++; return 0 }))
			for id := range int64(500) {
				j.send(ask(id, "", 0))
			}
			j.wantStored("join", "match", 500)
			cause(j)
			if j.wantFailure("the sink is full"); results != 1 {
				t.Errorf("%s: the join made %d results", name, results)
			}
		})
	}
}
