package file_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/topoc-dev/topoc/runtime/connect/file"
	"github.com/topoc-dev/topoc/runtime/topo"
	"github.com/topoc-dev/topoc/runtime/topoimpl"
)

// Total is the struct of a stream, as topoc generates it.
type Total struct {
	Name string `json:"name"`
	Sum  int64  `json:"sum"`
}

// runOnce runs a topology of one task, in place of a generated one. The task
// gives two totals to the sink that newSink makes.
func runOnce(newSink func(*topo.Task) (*file.Sink[Total], error), opts ...topo.Option) {
	totals := topoimpl.Spout{Name: "totals", Parallelism: 1, New: func(t *topo.Task) (topo.Spout, error) {
		sink, err := newSink(t)
		return topo.SpoutFunc(func(ctx context.Context) error {
			for _, total := range []Total{{"Lee, Ada", -3}, {"=1+1", 4}} {
				if err := sink.Write(ctx, total); err != nil {
					return err
				}
			}
			return topo.ErrDone
		}), err
	}}
	if err := topoimpl.NewTopology("example", totals).Run(context.Background(), opts...); err != nil {
		log.Fatal(err)
	}
}

func ExampleNewCSVSink() {
	runOnce(func(t *topo.Task) (*file.Sink[Total], error) {
		return file.NewCSVSink[Total](t, "-")
	})
	// Output:
	// name,sum
	// "Lee, Ada",-3
	// '=1+1,4
}

// A second start from the same checkpoints adds nothing to the file.
func ExampleNewJSONLinesSink() {
	folder, err := os.MkdirTemp("", "totals")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(folder) }()
	path := filepath.Join(folder, "totals.jsonl")

	for range 2 {
		runOnce(func(t *topo.Task) (*file.Sink[Total], error) {
			return file.NewJSONLinesSink[Total](t, path)
		}, topo.Checkpoints(filepath.Join(folder, "checkpoints"), time.Second))
	}

	rows, err := os.ReadFile(path)
	fmt.Printf("%serror: %v\n", rows, err)
	// Output:
	// {"name":"Lee, Ada","sum":-3}
	// {"name":"=1+1","sum":4}
	// error: <nil>
}
