package reading

import (
	"context"

	"github.com/topoc-dev/topoc/runtime/connect/file"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// TopocJSONLines reads a file with [file.JSONLines].
func TopocJSONLines(path string) (Total, error) { return read(file.JSONLines[Order], path) }

// TopocCSV reads a file with [file.CSV].
func TopocCSV(path string) (Total, error) { return read(file.CSV[Order], path) }

type spoutMaker func(*topo.Task, *topo.Emitter[Order], []string, ...file.Option) (topo.Spout, error)

func read(spout spoutMaker, path string) (Total, error) {
	a := &app{spout: spout, path: path}
	err := NewReading(a).Run(context.Background())
	return a.total, err
}

type app struct {
	spout spoutMaker
	path  string
	total Total
}

func (a *app) NewSource(t *SourceTask) (topo.Spout, error) {
	return a.spout(t.Task, t.Out.Order, []string{a.path})
}

func (a *app) NewSink(*SinkTask) (SinkBolt, error) {
	return SinkFunc(func(_ context.Context, o Order) error {
		a.total.Add(&o)
		return nil
	}), nil
}
