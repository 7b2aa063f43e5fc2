package parquet

import (
	"github.com/topoc-dev/topoc/runtime/connect/file"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// NewSink returns a sink that writes Parquet files under root, each tuple in the folder
// that folder gives it. A nil folder is the root. It is [file.NewPartitionedSink]
// with the format of [NewFormat].
func NewSink[T any](t *topo.Task, root string, folder func(T) string, opts ...file.RollOption) (*file.PartitionedSink[T], error) {
	format, err := NewFormat[T]()
	if err != nil {
		return nil, err
	}
	return file.NewPartitionedSink(t, root, format, folder, opts...)
}
