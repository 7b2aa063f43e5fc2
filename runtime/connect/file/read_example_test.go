package file_test

import (
	"context"
	"fmt"

	"github.com/topoc-dev/topoc/runtime/connect/file"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// printTuples stands for a generated topology whose spout has this constructor.
func printTuples[T any](newSpout spoutMaker[T]) {
	job := &readJob[T]{spout: newSpout}
	if err := job.run(context.Background(), 0); err != nil {
		fmt.Println(err)
	}
	for _, tuple := range job.got {
		fmt.Printf("%+v\n", tuple)
	}
}

func ExampleLines() {
	printTuples(func(t *topo.Task, out *topo.Emitter[string]) (topo.Spout, error) {
		return file.Lines(t, []string{"testdata/people.*"}, func(line string) { out.Emit(line) })
	})
	// Output:
	// Id;Full name;Town
	// 1;Ada;London
	// two;Grace;New York
	// {"id": 1, "name": "Ada"}
}

func ExampleJSONLines() {
	printTuples(func(t *topo.Task, out *topo.Emitter[person]) (topo.Spout, error) {
		return file.JSONLines(t, out, []string{"testdata/people.jsonl"})
	})
	// Output: {ID:1 Name:Ada}
}

func ExampleCSV() {
	printTuples(func(t *topo.Task, out *topo.Emitter[person]) (topo.Spout, error) {
		return file.CSV(t, out, []string{"testdata/people.csv"},
			file.Column("name", "Full name"),
			file.OnBadRecord(func(bad file.BadRecord) error {
				fmt.Printf("skipping line %d: %s\n", bad.Line, bad.Text)
				return nil
			}))
	})
	// Output:
	// skipping line 3: two;Grace;New York
	// {ID:1 Name:Ada}
}
