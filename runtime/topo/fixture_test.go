package topo_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/topoc-dev/topoc/runtime/topo"
	"github.com/topoc-dev/topoc/runtime/topoimpl"
)

// These tests wire topologies by hand, as generated code does, so that each can
// have its own shape. Every component emits the one stream.

type item struct {
	N    int64
	Body []byte
}

type handler = func(context.Context, item) error

func itemStream() topoimpl.Stream[item] {
	return topoimpl.Stream[item]{
		Name: "Item",
		Append: func(t item, b []byte) ([]byte, error) {
			return topoimpl.AppendBytes(binary.LittleEndian.AppendUint64(b, uint64(t.N)), t.Body), nil
		},
		Decode: func(t *item, d *topoimpl.Decoder) { t.N, t.Body = int64(d.Uint64()), d.Bytes() },
		Size:   func(t item) int { return len(t.Body) },
		Copy:   func(t item, _ *topoimpl.Copier) item { return item{t.N, bytes.Clone(t.Body)} },
	}
}

func keyN() topoimpl.Key[item] {
	return topoimpl.Key[item]{Name: "n", Append: func(b []byte, t item) ([]byte, error) {
		return binary.LittleEndian.AppendUint64(b, uint64(t.N)), nil
	}}
}

var (
	shuffle = topoimpl.Shuffle[item]()
	fused   = topoimpl.Fused[item]()
)

// A task is what a generated task type would be.
type task struct {
	*topo.Task
	out *topo.Emitter[item]
}

func newTask(t *topo.Task) task { return task{t, topoimpl.Emitter[item](t, "Item")} }

func spout(name string, build func(task) topo.SpoutFunc) topoimpl.Spout {
	return topoimpl.Spout{
		Name: name, Parallelism: 1, Outputs: []topoimpl.Output{itemStream()},
		New: func(t *topo.Task) (topo.Spout, error) { return build(newTask(t)), nil },
	}
}

// numbers is a spout "src" that emits 0 to n-1, or never ends if n is negative.
func numbers(n int64, sent *int64) topoimpl.Spout {
	return spout("src", func(t task) topo.SpoutFunc {
		var next int64
		return func(context.Context) error {
			if next == n {
				return topo.ErrDone
			}
			t.out.Emit(item{N: next})
			next++
			if sent != nil {
				*sent = next
			}
			return nil
		}
	})
}

func blocked(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

type testBolt struct{ handle handler }

// bolt subscribes to the components in from, which are separated by spaces.
func bolt(name, from string, by topoimpl.Grouping[item], build func(task) handler) topoimpl.Bolt[*testBolt] {
	return topoimpl.Bolt[*testBolt]{
		Name: name, Parallelism: 1, Outputs: []topoimpl.Output{itemStream()},
		Inputs: []topoimpl.Input[*testBolt]{topoimpl.Subscription[*testBolt, item]{
			Stream: itemStream(), From: strings.Fields(from), By: by,
			Handler: func(b *testBolt) handler { return b.handle },
		}},
		New: func(t *topo.Task) (*testBolt, error) { return &testBolt{build(newTask(t))}, nil },
	}
}

func each(f func(item)) func(task) handler {
	return func(task) handler {
		return func(_ context.Context, it item) error {
			f(it)
			return nil
		}
	}
}

func ignore(t task) handler { return each(func(item) {})(t) }

func forward(t task) handler { return each(func(it item) { t.out.Emit(it) })(t) }

func topology(components ...topoimpl.Declaration) *topo.Topology {
	itemType := topoimpl.StructType("Item", topoimpl.Field{Name: "n", Type: "int64"}, topoimpl.Field{Name: "body", Type: "bytes"})
	return topoimpl.NewTopology("test", append(components, itemType)...)
}

func runFor(t *testing.T, d time.Duration, top *topo.Topology, opts ...topo.Option) error {
	ctx, cancel := context.WithTimeout(t.Context(), d)
	defer cancel()
	return top.Run(ctx, opts...)
}

// bubble runs a test on a fake clock. It fails if a goroutine outlives the test.
func bubble(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func errorSays(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Fatalf("error %v does not say %q", err, word)
		}
	}
}
