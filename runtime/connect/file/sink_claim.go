package file

import (
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"
)

// An outputClaim keeps a second sink of this process off a file, under any of its
// names, or off a stream. The tasks of one component share a stream.
type outputClaim struct {
	component string
	taskIndex int
	epoch     uint64
	succeeds  bool // a task of a lower epoch may be frozen, and still hold its claim

	file   fs.FileInfo
	stream string
}

var outputClaims struct {
	sync.Mutex
	held []*outputClaim
}

func (t sinkTarget) newClaim() *outputClaim {
	return &outputClaim{component: t.task.Component(), taskIndex: t.task.Index(), epoch: t.start.Epoch, succeeds: t.start.MayHavePredecessor}
}

func (c *outputClaim) conflicts(held *outputClaim) bool {
	switch {
	case c.succeeds && held.epoch < c.epoch && held.component == c.component:
		return false
	case c.stream != "":
		return c.stream == held.stream && (c.component != held.component || c.taskIndex == held.taskIndex)
	}
	return os.SameFile(c.file, held.file)
}

func (c *outputClaim) take() error {
	outputClaims.Lock()
	defer outputClaims.Unlock()
	if i := slices.IndexFunc(outputClaims.held, c.conflicts); i >= 0 {
		return fmt.Errorf("a sink of %s writes there already", outputClaims.held[i].component)
	}
	outputClaims.held = append(outputClaims.held, c)
	return nil
}

func (c *outputClaim) release() {
	outputClaims.Lock()
	defer outputClaims.Unlock()
	outputClaims.held = slices.DeleteFunc(outputClaims.held, func(held *outputClaim) bool { return held == c })
}
