package parquet_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	pq "github.com/parquet-go/parquet-go"

	"github.com/topoc-dev/topoc/runtime/connect/connecttest"
	"github.com/topoc-dev/topoc/runtime/connect/file"
	"github.com/topoc-dev/topoc/runtime/connect/parquet"
	"github.com/topoc-dev/topoc/runtime/topo"
	"github.com/topoc-dev/topoc/runtime/topoimpl"
)

func byParity(p person) string { return fmt.Sprint("odd=", p.ID%2) }

func TestSinkPassesTheConnectorTests(t *testing.T) {
	t.Parallel()
	connecttest.TestSink(t, func(t *testing.T) connecttest.Sink[person] {
		root, cache := t.TempDir(), map[string][]person{}
		return connecttest.Sink[person]{
			Record: personOf,
			New: func(t *topo.Task) (func(context.Context, person) error, error) {
				sink, err := parquet.NewSink(t, root, byParity, file.RollAge(time.Nanosecond))
				return sink.Write, err
			},
			Published: func() (all []person, err error) {
				for _, path := range must(filepath.Glob(filepath.Join(root, "odd=*", "[^._]*"))) {
					if cache[path] == nil {
						if cache[path], err = pq.ReadFile[person](path); err != nil {
							return nil, err
						}
					}
					all = append(all, cache[path]...)
				}
				return all, nil
			},
		}
	})
}

// write runs a job that gives a sink the tuples, and returns the errors of Write too.
func write[T any](t *testing.T, root string, folder func(T) string, tuples []T, opts ...file.RollOption) (rejected, err error) {
	stream := topoimpl.Stream[T]{Name: "T"}
	err = topoimpl.NewTopology("write",
		topoimpl.Spout{
			Name: "src", Parallelism: 1, Outputs: []topoimpl.Output{stream},
			New: func(t *topo.Task) (topo.Spout, error) {
				out := topoimpl.Emitter[T](t, "T")
				return topo.SpoutFunc(func(context.Context) error {
					for _, tuple := range tuples {
						out.Emit(tuple)
					}
					return topo.ErrDone
				}), nil
			},
		},
		topoimpl.Bolt[*collector[T]]{
			Name: "store", Parallelism: 1,
			Inputs: []topoimpl.Input[*collector[T]]{topoimpl.Subscription[*collector[T], T]{
				Stream: stream, From: []string{"src"}, By: topoimpl.Fused[T](),
				Handler: func(c *collector[T]) func(context.Context, T) error { return c.handle },
			}},
			New: func(t *topo.Task) (*collector[T], error) {
				sink, err := parquet.NewSink(t, root, folder, opts...)
				return &collector[T]{func(ctx context.Context, tuple T) error {
					rejected = errors.Join(rejected, sink.Write(ctx, tuple))
					return nil
				}}, err
			},
		},
	).Run(t.Context())
	return rejected, err
}

func TestSinkWorksUnderSynctest(t *testing.T) {
	root := t.TempDir()
	for n := range 2 {
		synctest.Test(t, func(t *testing.T) { succeeds(t, errors.Join(write(t, root, nil, people(n, n+1)))) })
	}
	same(t, len(must(read[person](t, root))), 2)
}

func TestWhatTheSinkWritesIsReadBack(t *testing.T) {
	root := t.TempDir()
	rejected, err := write(t, root, byParity, []person{personOf(0), {2, "\xff"}, personOf(1), personOf(2)})
	succeeds(t, err)
	failsWith(t, rejected, `field name: "\xff" is not UTF-8`)
	same(t, len(must(filepath.Glob(filepath.Join(root, "*", "*.parquet")))), 2)

	type numbered struct {
		ID  int64 `json:"id"`
		Odd bool  `json:"odd"`
	}
	reads(t, root, []numbered{{0, false}, {2, false}, {1, true}})

	_, err = write(t, root, nil, people(0, 1), file.Gzip())
	failsWith(t, err, "leave out file.Gzip()")
}

// The spout is made first, so a restart lists the earlier run's output before the sink has spoken.
func TestAJobDoesNotReadItsOwnFiles(t *testing.T) {
	root, state := t.TempDir(), t.TempDir()
	stream := topoimpl.Stream[person]{Name: "T"}
	job := topoimpl.NewTopology("copy",
		topoimpl.Spout{
			Name: "src", Parallelism: 1, Outputs: []topoimpl.Output{stream},
			New: func(t *topo.Task) (topo.Spout, error) {
				return parquet.Read(t, topoimpl.Emitter[person](t, "T"), []string{root}, parquet.Follow())
			},
		},
		topoimpl.Bolt[*collector[person]]{
			Name: "store", Parallelism: 1,
			Inputs: []topoimpl.Input[*collector[person]]{topoimpl.Subscription[*collector[person], person]{
				Stream: stream, From: []string{"src"}, By: topoimpl.Fused[person](),
				Handler: func(c *collector[person]) func(context.Context, person) error { return c.handle },
			}},
			New: func(t *topo.Task) (*collector[person], error) {
				sink, err := parquet.NewSink[one[int64]](t, filepath.Join(root, "copy"), nil) // the spout could not read it
				return &collector[person]{func(ctx context.Context, p person) error { return sink.Write(ctx, one[int64]{p.ID}) }}, err
			},
		},
	)
	for n := range 3 {
		put(t, filepath.Join(root, fmt.Sprint("in", n)), encode(people(n, n+1)))
		succeeds(t, job.Run(t.Context(), topo.Checkpoints(state, time.Hour), topo.UntilCaughtUp()))
	}
	reads(t, filepath.Join(root, "copy"), []one[int64]{{0}, {1}, {2}})
}
