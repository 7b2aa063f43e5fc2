package workload

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// patience turns a deadlock into a failure. A job needs seconds at most.
const patience = 2 * time.Minute

// A Request is the input of [Main].
type Request struct {
	Seed          int
	Source        string
	Config        Config
	CheckpointDir string
}

// A Builder gives a generated New function components that call f.
type Builder func(f *Factory) *topo.Topology

// Main reads a [Request] from standard input and writes its [Result] to standard
// output, both as JSON. The builders are filed by seed.
func Main(builders map[int]Builder) {
	slog.SetLogLoggerLevel(slog.LevelError) // skipped tuples are expected
	debug.SetTraceback("all")
	time.AfterFunc(patience, func() { panic("the job is stuck") })
	if err := serve(builders); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func serve(builders map[int]Builder) error {
	var request Request
	if err := json.NewDecoder(os.Stdin).Decode(&request); err != nil {
		return err
	}
	model, diagnostics := dsl.Check(dsl.Source{Data: []byte(request.Source)})
	if diagnostics.HasErrors() {
		return fmt.Errorf("refused: %v", diagnostics)
	}
	runtime.GOMAXPROCS(request.Config.Procs)
	result, err := newJob(request, model).execute(builders[request.Seed])
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(result)
}
