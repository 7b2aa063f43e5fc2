package topo_test

import (
	"context"
	"encoding/binary"
	"log"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/topo"
	"github.com/topoc-dev/topoc/runtime/topoimpl"
)

var longCodec = topoimpl.Codec[int64]{
	Append: func(v int64, b []byte) ([]byte, error) { return binary.LittleEndian.AppendUint64(b, uint64(v)), nil },
	Decode: func(v *int64, d *topoimpl.Decoder) { *v = int64(d.Uint64()) },
}

func longState(name string) []topoimpl.State {
	return []topoimpl.State{topoimpl.ValueState[int64]{Name: name, Type: "int64", Codec: longCodec}}
}

func (t task) position() *topo.Value[int64] { return topoimpl.Value[int64](t.Task, "position") }

// statefulSpout has the state "position".
func statefulSpout(name string, build func(task) topo.SpoutFunc) topoimpl.Spout {
	s := spout(name, build)
	s.States = longState("position")
	return s
}

// resumable emits n tuples with a pause before each, whose N goes round the keys.
func resumable(name string, n, keys int64, pause time.Duration) topoimpl.Spout {
	return statefulSpout(name, func(t task) topo.SpoutFunc {
		position := t.position()
		return func(context.Context) error {
			if position.Get() == n {
				return topo.ErrDone
			}
			time.Sleep(pause)
			t.out.Emit(item{N: position.Get() % keys})
			position.Set(position.Get() + 1)
			return nil
		}
	})
}

type counts = topo.Keyed[int64, int64]

// keyedBolt is keyed by N, and has the state "count".
func keyedBolt(name, from string, build func(task, *counts) handler) topoimpl.Bolt[*testBolt] {
	b := bolt(name, from, topoimpl.Fields(keyN()), func(t task) handler {
		return build(t, topoimpl.Keyed[int64, int64](t.Task, "count"))
	})
	input := b.Inputs[0].(topoimpl.Subscription[*testBolt, item])
	input.StateKey = topoimpl.KeyOf(func(it item) int64 { return it.N }, nil)
	b.Inputs[0] = input
	b.States = []topoimpl.State{topoimpl.KeyedState[int64, int64]{
		Name: "count", Type: "int64", Codec: longCodec,
		Key: topoimpl.StateKey[int64]{
			Fields: []topoimpl.Field{{Name: "n", Type: "int64"}}, Codec: longCodec,
			AppendKey: func(b []byte, k int64) ([]byte, error) { return longCodec.Append(k, b) },
		},
	}}
	return b
}

// A tally is what the tasks of a counting bolt hold when they drain.
type tally struct {
	mu     sync.Mutex
	counts map[int64][]int64
}

func (r *tally) bolt(from string, before func(item) error) topoimpl.Bolt[*testBolt] {
	return keyedBolt("count", from, func(t task, state *counts) handler {
		r.collectAtDrain(t, state)
		return func(_ context.Context, it item) error {
			*state.Current()++
			return before(it)
		}
	})
}

func (r *tally) check(t *testing.T, keys int, each int64) {
	t.Helper()
	for key, n := range r.counts {
		if len(n) != 1 || n[0] != each {
			t.Errorf("key %d was counted %v times, want %d", key, n, each)
		}
	}
	if len(r.counts) != keys {
		t.Errorf("%d keys, want %d", len(r.counts), keys)
	}
}

func nothing(item) error { return nil }

// captureLog collects what slog's default logger writes.
func captureLog(t *testing.T) *strings.Builder {
	var out strings.Builder
	log.SetOutput(&out)
	t.Cleanup(func() { log.SetOutput(os.Stderr) })
	return &out
}

func (r *tally) collectAtDrain(t task, state *counts) {
	t.OnDrain(func(context.Context) error {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.counts == nil {
			r.counts = map[int64][]int64{}
		}
		for key, n := range state.All() {
			r.counts[key] = append(r.counts[key], *n)
		}
		return nil
	})
}
