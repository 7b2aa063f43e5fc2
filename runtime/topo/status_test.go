package topo_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/e2e/mesh"
	"github.com/topoc-dev/topoc/runtime/internal/engine"
	"github.com/topoc-dev/topoc/runtime/stats"
	"github.com/topoc-dev/topoc/runtime/topo"
)

type behindBy stats.Backlog

func (behindBy) Pace() engine.Pace         { return engine.Behind }
func (behindBy) Progress() engine.Progress { return engine.Progress{Total: -1} }
func (b behindBy) Splits() []stats.Split   { return []stats.Split{{Backlog: stats.Backlog(b)}} }

func TestTheStatusLinesFiguresCoverAllWorkers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		monitors := make(chan engine.Monitor, 1)
		var tuples uint64
		var backlog stats.Backlog
		spout := func(name string, behind behindBy) engine.Component {
			return engine.Component{Name: name, Outputs: []engine.Output{engine.Stream[int]{Name: "N"}}, New: func(t *engine.Task) error {
				t.AddSource(behind)
				t.SetNext(func(context.Context) error {
					engine.EmitterOf[int](t, "N").Emit(0)
					time.Sleep(time.Second)
					return topo.ErrDone
				})
				return nil
			}}
		}
		g := engine.NewGraph("test", []engine.Component{spout("near", behindBy{Bytes: 1}), spout("far", behindBy{Bytes: 2, Messages: 4})}, nil)
		observe := engine.NewOption(func(c *engine.Config) {
			c.Observers = append(c.Observers, func(m engine.Monitor) func() {
				if worker, _ := m.Worker(); worker == 0 {
					monitors <- m
				}
				return func() {}
			})
		})
		go func() {
			m := <-monitors
			time.Sleep(time.Second / 2)
			tuples, backlog = m.Input()
		}()
		err := g.Run(t.Context(), []engine.Option{observe, engine.Option((&mesh.Mesh{Workers: 2}).Option())})
		synctest.Wait()
		if want := (stats.Backlog{Bytes: 3, Messages: 4}); err != nil || tuples != 2 || backlog != want {
			t.Errorf("error %v, %d tuples and a backlog of %+v; want 2 and %+v", err, tuples, backlog, want)
		}
	})
}
