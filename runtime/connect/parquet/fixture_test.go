package parquet_test

import (
	"bytes"
	"context"
	"log/slog"
	"math/big"
	"net/netip"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/topoc-dev/topoc/runtime/connect/file"
	"github.com/topoc-dev/topoc/runtime/connect/parquet"
	"github.com/topoc-dev/topoc/runtime/topo"
	"github.com/topoc-dev/topoc/runtime/topoimpl"
)

type person struct {
	ID   int64  `json:"id" parquet:"id"`
	Name string `json:"name" parquet:"name"`
}

func personOf(n int) person { return person{int64(n), "é" + strconv.Itoa(n)} }

func people(from, to int) (list []person) {
	for n := from; n < to; n++ {
		list = append(list, personOf(n))
	}
	return list
}

type one[V any] struct {
	V V `json:"v"`
}

func must[V any](v V, err error) V {
	if err != nil {
		panic(err)
	}
	return v
}

func succeeds(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func failsWith(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, want := range words {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v; want one with %q", err, want)
		}
	}
}

func same[V any](t *testing.T, got, want V) {
	t.Helper()
	opts := cmp.Options{
		cmpopts.EquateNaNs(), cmpopts.EquateEmpty(), cmpopts.EquateComparable(netip.Addr{}),
		cmp.Comparer(func(a, b *big.Int) bool { return a.String() == b.String() }),
	}
	if !cmp.Equal(want, got, opts) {
		t.Errorf("-want +got:\n%.3000s", cmp.Diff(want, got, opts))
	}
}

func stage[T any](format file.Format[T], tuples []T) (rows []byte) {
	for i := range tuples {
		rows = must(format.Append(rows, &tuples[i]))
	}
	return rows
}

func convert[T any](format file.Format[T], header, rows []byte) ([]byte, error) {
	var out bytes.Buffer
	err := format.(file.Converter).Convert(&out, header, bytes.NewReader(rows))
	return out.Bytes(), err
}

func encode[T any](tuples []T, opts ...parquet.FormatOption) []byte {
	format := must(parquet.NewFormat[T](opts...))
	return must(convert(format, format.Header(), stage(format, tuples)))
}

func put(t *testing.T, path string, data []byte) string {
	t.Helper()
	succeeds(t, os.MkdirAll(filepath.Dir(path), 0o777))
	succeeds(t, os.WriteFile(path, data, 0o666))
	return path
}

// A readJob runs the spout, wired as generated code would, and keeps what it emits over all its runs.
type readJob[T any] struct {
	paths  []string
	opts   []parquet.Option
	tasks  int
	timeOf func(*T) *time.Time

	mu  sync.Mutex
	got []T
	log bytes.Buffer
}

type collector[T any] struct {
	handle func(context.Context, T) error
}

// run stops after limit more tuples, if limit is positive. A step in progress may add some.
func (j *readJob[T]) run(ctx context.Context, limit int, opts ...topo.Option) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	stream := topoimpl.Stream[T]{Name: "T", Time: j.timeOf}
	return topoimpl.NewTopology("read",
		topoimpl.Spout{
			Name: "src", Parallelism: max(j.tasks, 1), Outputs: []topoimpl.Output{stream},
			New: func(t *topo.Task) (topo.Spout, error) {
				spout, err := parquet.Read(t, topoimpl.Emitter[T](t, "T"), j.paths, j.opts...)
				return topo.SpoutFunc(func(spoutCtx context.Context) error {
					if ctx.Err() != nil {
						return ctx.Err() // at once, so that tests stop where they mean to
					}
					return spout.Next(spoutCtx)
				}), err
			},
		},
		topoimpl.Bolt[*collector[T]]{
			Name: "collect", Parallelism: max(j.tasks, 1),
			Inputs: []topoimpl.Input[*collector[T]]{topoimpl.Subscription[*collector[T], T]{
				Stream: stream, From: []string{"src"}, By: topoimpl.Fused[T](),
				Handler: func(c *collector[T]) func(context.Context, T) error { return c.handle },
			}},
			New: func(*topo.Task) (*collector[T], error) {
				return &collector[T]{func(_ context.Context, tuple T) error {
					j.mu.Lock()
					defer j.mu.Unlock()
					j.got = append(j.got, tuple)
					if limit--; limit == 0 {
						stop()
					}
					return nil
				}}, nil
			},
		},
	).Run(ctx, append(opts, topo.Logger(slog.New(slog.NewTextHandler(&j.log, nil))))...)
}

func read[T any](t *testing.T, path string, opts ...parquet.Option) ([]T, error) {
	job := readJob[T]{paths: []string{path}, opts: opts}
	err := job.run(t.Context(), 0)
	return job.got, err
}

func reads[T any](t *testing.T, path string, want []T, opts ...parquet.Option) {
	t.Helper()
	got, err := read[T](t, path, opts...)
	if err != nil {
		t.Error(err)
		return
	}
	same(t, got, want)
}
