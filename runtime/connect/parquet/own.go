package parquet

import (
	"context"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/topoc-dev/topoc/runtime/connect"
)

// partsTopic is where each partitioned sink announces the lineage in its files' names.
const partsTopic = "file parts"

// ownOutput knows the files that the spout's job writes, which it would otherwise read and write
// again without end. It knows all once the tasks have started, but not yet at the first listing.
type ownOutput struct {
	mu       sync.Mutex
	lineages []string
}

func (o *ownOutput) add(lineage string) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.lineages = append(o.lineages, lineage)
	return nil
}

func (o *ownOutput) has(path string) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	name := filepath.Base(path)
	return slices.ContainsFunc(o.lineages, func(lineage string) bool { return strings.Contains(name, lineage) })
}

// A skipper reads a file that turned out to be the job's own after it was listed.
type skipper struct{}

func (skipper) Fetch(context.Context) error { return io.EOF }
func (skipper) Emit() (bool, error)         { return false, nil }
func (skipper) Position() position          { return position{} }
func (skipper) Extent() connect.Extent      { return connect.Extent{} }
func (skipper) Close() error                { return nil }
