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

// partsTopic is where each partitioned sink announces the family of the lineages in its files' names.
const partsTopic = "file parts"

// ownOutput knows the files that the spout's job writes, which it would otherwise read and write
// again without end. It knows all once the tasks have started, but not yet at the first listing.
type ownOutput struct {
	mu       sync.Mutex
	families []string
}

func (o *ownOutput) add(family string) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.families = append(o.families, family)
	return nil
}

func (o *ownOutput) has(path string) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	name := filepath.Base(path)
	return slices.ContainsFunc(o.families, func(family string) bool { return strings.Contains(name, family) })
}

// A skipper reads a file that turned out to be the job's own after it was listed.
type skipper struct{}

func (skipper) Fetch(context.Context) error { return io.EOF }
func (skipper) Emit() (bool, error)         { return false, nil }
func (skipper) Position() position          { return position{} }
func (skipper) Extent() connect.Extent      { return connect.Extent{} }
func (skipper) Close() error                { return nil }
