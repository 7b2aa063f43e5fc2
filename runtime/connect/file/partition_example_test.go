package file_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/topoc-dev/topoc/runtime/connect/file"
	"github.com/topoc-dev/topoc/runtime/topo"
	"github.com/topoc-dev/topoc/runtime/topoimpl"
)

func ExampleNewPartitionedSink() {
	root, err := os.MkdirTemp("", "totals")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(root) }()

	byName := func(total Total) string { return file.Partition("who", total.Name) }
	totals := topoimpl.Spout{Name: "totals", Parallelism: 1, New: func(t *topo.Task) (topo.Spout, error) {
		sink, err := file.NewPartitionedSink(t, root, file.CSVFormat[Total](), byName)
		return topo.SpoutFunc(func(ctx context.Context) error {
			for _, total := range []Total{{"Ada", 1}, {"=1/2", 2}, {"Ada", 3}} {
				if err := sink.Write(ctx, total); err != nil {
					return err
				}
			}
			return topo.ErrDone
		}), err
	}}
	if err := topoimpl.NewTopology("example", totals).Run(context.Background()); err != nil {
		fmt.Println(err)
	}

	paths, _ := filepath.Glob(filepath.Join(root, "*", "*.csv"))
	for _, path := range paths {
		rows, _ := os.ReadFile(path)
		fmt.Printf("%s:\n%s", filepath.Base(filepath.Dir(path)), rows)
	}
	// Output:
	// who=%3D1%2F2:
	// name,sum
	// '=1/2,2
	// who=Ada:
	// name,sum
	// Ada,1
	// Ada,3
}
