package file

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/topoc-dev/topoc/runtime/connect"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// claims has what the spouts and sinks of this process read and write. Spouts and
// sinks both claim in their constructors, so whichever comes second finds the other
// before any file has changed. One run may read what another writes.
var claims struct {
	sync.Mutex
	inputs  []*inputClaim
	outputs []*outputClaim
}

// An inputClaim keeps a spout from reading what its own run writes.
type inputClaim struct {
	task    *topo.Task
	named   []string
	globbed func() []string
}

// claimInputs is for the constructor of each task of a spout, and holds until the
// task closes. named has the paths that are no globs, with "-" for standard input.
// globbed returns the paths that the globs match now. It is called only if a sink
// is about to empty a file, and from that sink's goroutine.
func claimInputs(t *topo.Task, named []string, globbed func() []string) (*inputClaim, error) {
	c := &inputClaim{t, named, globbed}
	claims.Lock()
	defer claims.Unlock()
	for _, output := range claims.outputs {
		if err := c.overlap(output); err != nil {
			return nil, err
		}
	}
	claims.inputs = append(claims.inputs, c)
	t.OnClose(func() error {
		claims.Lock()
		defer claims.Unlock()
		claims.inputs = slices.DeleteFunc(claims.inputs, func(held *inputClaim) bool { return held == c })
		return nil
	})
	return c, nil
}

// overlap lets a glob match an output, which it then leaves out, unless that would
// destroy data: nothing tells an earlier run's output from a real input.
func (c *inputClaim) overlap(output *outputClaim) error {
	if !connect.SameRun(c.task, output.task) {
		return nil
	}
	written := append(regularFiles(output.parts), output.file)
	for _, path := range c.named {
		name, stat := path, os.Stat
		if path == "-" {
			name, stat = "standard input", func(string) (fs.FileInfo, error) { return os.Stdin.Stat() }
		}
		if info, err := stat(path); err == nil && info.Mode().IsRegular() && written.has(info) {
			return fmt.Errorf("%s is both an input of %s and the output of %s; write to another file",
				name, c.task.Component(), output.task.Component())
		}
	}
	if !output.empties {
		return nil
	}
	for _, path := range c.globbed() {
		if info, err := os.Stat(path); err == nil && os.SameFile(info, output.file) {
			return fmt.Errorf("%s matches an input of %s, and %s would overwrite it; write to another file, or remove this one if it is an old output",
				path, c.task.Component(), output.task.Component())
		}
	}
	return nil
}

// ownOutputs returns a test for the files that the spout's run writes, which a glob
// must leave out. Call it after examining the files to be tested. A listing made in
// a constructor may come before a sink's claim, so test again on opening a file.
func (c *inputClaim) ownOutputs() func(path string, info fs.FileInfo) bool {
	var parts []string
	var written fileSet
	claims.Lock()
	for _, output := range claims.outputs {
		if connect.SameRun(c.task, output.task) {
			parts, written = append(parts, output.parts...), append(written, output.file)
		}
	}
	claims.Unlock()
	slices.Sort(parts)
	written = append(written, regularFiles(slices.Compact(parts))...)
	return func(path string, info fs.FileInfo) bool {
		folder := filepath.Base(filepath.Dir(path))
		return written.has(info) || strings.HasPrefix(folder, ".") && strings.HasSuffix(folder, stagingSuffix)
	}
}

type fileSet []fs.FileInfo

func (s fileSet) has(info fs.FileInfo) bool {
	return slices.ContainsFunc(s, func(member fs.FileInfo) bool { return os.SameFile(member, info) })
}

func regularFiles(paths []string) (files fileSet) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			files = append(files, info)
		}
	}
	return files
}

// An outputClaim keeps a second sink off a file, under any of its names, or off
// a stream. The tasks of one component share a stream.
type outputClaim struct {
	task     *topo.Task
	epoch    uint64
	succeeds bool        // a task of a lower epoch may be frozen
	file     fs.FileInfo // nil for a stream that is not redirected to a file
	stream   string
	parts    []string // the paths of all the component's tasks, some of which may be in other processes
	empties  bool     // the file holds data that the sink will discard
}

func (c *outputClaim) conflicts(other *outputClaim) bool {
	if c.succeeds && other.epoch < c.epoch && other.task.Component() == c.task.Component() {
		return false
	}
	if c.stream != "" && c.stream == other.stream {
		return c.task.Component() != other.task.Component() || c.task.Index() == other.task.Index()
	}
	return (c.stream == "" || other.stream == "") && os.SameFile(c.file, other.file)
}

func (c *outputClaim) take() error {
	claims.Lock()
	defer claims.Unlock()
	if i := slices.IndexFunc(claims.outputs, c.conflicts); i >= 0 {
		return fmt.Errorf("a sink of %s writes there already", claims.outputs[i].task.Component())
	}
	for _, input := range claims.inputs {
		if err := input.overlap(c); err != nil {
			return err
		}
	}
	claims.outputs = append(claims.outputs, c)
	return nil
}

func (c *outputClaim) release() {
	claims.Lock()
	defer claims.Unlock()
	claims.outputs = slices.DeleteFunc(claims.outputs, func(held *outputClaim) bool { return held == c })
}
