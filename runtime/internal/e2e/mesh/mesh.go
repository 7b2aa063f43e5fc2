// Package mesh runs every worker of a job in one process, so that what happens
// between workers can be tested on a fake clock.
package mesh

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/runtime/internal/engine"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// A Mesh is a driver for which each run is one epoch.
type Mesh struct {
	Workers int
	Store   checkpoint.Store
	Tamper  func([]byte) []byte

	Epochs   []*engine.Epoch // of the latest run, by worker
	Sent     atomic.Int64    // bytes
	Finished atomic.Int64    // workers
	runs     uint64
}

// WithStore returns a mesh whose runs take checkpoints in one folder.
func WithStore(t *testing.T, workers int) *Mesh {
	t.Helper()
	folder, err := checkpoint.OpenFolder(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := folder.Close(); err != nil {
			t.Error(err)
		}
	})
	return &Mesh{Workers: workers, Store: folder}
}

type network struct {
	*Mesh
	from int
}

func (n network) Send(_ context.Context, to int, message []byte) error {
	n.Sent.Add(int64(len(message)))
	if message = bytes.Clone(message); n.Tamper != nil {
		message = n.Tamper(message)
	}
	n.Epochs[to].Receive(n.from, message)
	return nil
}

// Option has a topology run on the mesh.
func (m *Mesh) Option() topo.Option {
	return topo.Option(engine.NewOption(func(c *engine.Config) {
		c.Driver = engine.Driver{Workers: m.Workers, Run: m.drive}
		if m.Store != nil {
			c.SetCheckpointInterval(engine.DefaultCheckpointInterval)
		}
	}))
}

// drive lets only the last worker see ctx, so a stop has to spread from there.
func (m *Mesh) drive(ctx context.Context, job *engine.Job) error {
	m.Epochs = make([]*engine.Epoch, m.Workers)
	m.runs++
	lineage := rand.Text()
	for i := m.Workers - 1; i >= 0; i-- {
		m.Epochs[i] = job.NewEpoch(ctx, engine.Placement{Worker: i, Network: network{m, i}, Store: m.Store, Epoch: m.runs, Lineage: lineage})
		ctx = context.WithoutCancel(ctx)
	}
	errs := make([]error, m.Workers)
	var running sync.WaitGroup
	for i, e := range m.Epochs {
		running.Go(func() {
			var finished bool
			if finished, errs[i] = e.Run(); finished {
				m.Finished.Add(1)
			}
			for _, other := range m.Epochs {
				if errs[i] != nil {
					other.Abort(errs[i])
				}
			}
		})
	}
	running.Wait()
	return errors.Join(errs...)
}
