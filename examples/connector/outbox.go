package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/topoc-dev/topoc/runtime/connect"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func newOutbox(t *topo.Task, dir string) (*connect.Writer[Line], error) {
	return connect.NewWriter(t, connect.SinkConfig[Line, []byte]{
		Name: "outbox " + dir,
		Open: func(context.Context, connect.Start[[]byte]) (connect.Sink[Line, []byte], error) {
			return &outbox{dir: dir}, nil
		},
	})
}

// An outbox is a folder with a file for each batch. A prepared batch is its text.
type outbox struct {
	dir  string
	text []byte // of the open batch
}

func (o *outbox) Begin(context.Context) error { return os.MkdirAll(o.dir, 0o777) }

func (o *outbox) Write(_ context.Context, line Line) error {
	o.text = append(append(o.text, line.Text...), '\n')
	return nil
}

func (o *outbox) Prepare(context.Context, connect.BatchID) ([]byte, error) {
	text := o.text
	o.text = nil
	return text, nil
}

func (o *outbox) Commit(_ context.Context, batch connect.Batch[[]byte]) error {
	if len(batch.Value) == 0 {
		return nil
	}
	return writeAtomically(o.dir, batch.Key()+".txt", batch.Value)
}

// writeAtomically makes a file appear whole, and returns once it is on the disk.
func writeAtomically(dir, name string, data []byte) error {
	f, err := os.CreateTemp(dir, "."+name)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err = errors.Join(err, f.Sync(), f.Close()); err == nil {
		err = os.Rename(f.Name(), filepath.Join(dir, name))
	}
	if err != nil {
		return errors.Join(err, os.Remove(f.Name()))
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
