package file

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/topoc-dev/topoc/runtime/connect"
	"github.com/topoc-dev/topoc/runtime/connect/file/internal/text"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// A run must not read what it writes. So spouts and sinks announce their paths from
// their constructors, and each side has heard the other before any file changes. A
// worker takes another's paths as its own, since a task may run on either.
const (
	inputsTopic = "file inputs" // the component and its paths, with a NUL between them
	outputTopic = "file output" // one path
	partsTopic  = "file parts"  // the family of the lineages in the names of a partitioned sink's files
)

// An inputClaim knows the outputs of a spout's run.
type inputClaim struct {
	mu       sync.Mutex
	outputs  []string
	families []string
}

// claimInputs is for a spout's constructor.
func claimInputs(t *topo.Task, inputs *paths) (*inputClaim, error) {
	words := []string{t.Component()}
	for _, p := range inputs.patterns {
		words = append(words, p.name)
	}
	if err := connect.Announce(t, inputsTopic, strings.Join(words, "\x00")); err != nil {
		return nil, err
	}
	c := new(inputClaim)
	addTo := func(texts *[]string) func(string) error {
		return func(text string) error {
			c.mu.Lock()
			defer c.mu.Unlock()
			*texts = append(*texts, text)
			return nil
		}
	}
	return c, errors.Join(connect.Listen(t, outputTopic, addTo(&c.outputs)), connect.Listen(t, partsTopic, addTo(&c.families)))
}

// ownOutputs returns a test for the files that the spout's run writes, which a glob
// must leave out. Call it after examining the files to be tested. A listing made in
// a constructor may come before a sink has spoken, so test again on opening a file.
func (c *inputClaim) ownOutputs() func(path string, info fs.FileInfo) bool {
	c.mu.Lock()
	outputs, families := c.outputs, c.families // which only grow
	c.mu.Unlock()
	var written []fs.FileInfo
	for _, path := range outputs {
		if info, err := statOr(os.Stdout, path); err == nil {
			written = append(written, info)
		}
	}
	return func(path string, info fs.FileInfo) bool {
		folder := filepath.Base(filepath.Dir(path))
		return strings.HasPrefix(folder, ".") && strings.HasSuffix(folder, stagingSuffix) ||
			slices.ContainsFunc(families, func(family string) bool { return strings.HasPrefix(lineageOfPart(filepath.Base(path)), family) }) ||
			slices.ContainsFunc(written, func(output fs.FileInfo) bool { return os.SameFile(output, info) })
	}
}

// statOr takes "-" for a standard stream.
func statOr(standard *os.File, path string) (fs.FileInfo, error) {
	if path == text.Stdin {
		return standard.Stat()
	}
	return os.Stat(path)
}

// keepFromInputs is for a sink's constructor, once it has opened a regular file. It
// refuses a spout that names the file. A glob may match it, and then leaves it out,
// unless the sink empties data there: nothing tells an old output from a real input.
func keepFromInputs(t *topo.Task, path string, output fs.FileInfo, empties bool) error {
	isOutput := func(name string) bool {
		info, err := statOr(os.Stdin, name)
		return err == nil && os.SameFile(info, output)
	}
	if err := connect.Listen(t, inputsTopic, func(announced string) error {
		words := strings.Split(announced, "\x00")
		inputs, err := parsePaths(words[1:])
		if err != nil {
			return err
		}
		named := inputs.named()
		if i := slices.IndexFunc(named, isOutput); i >= 0 {
			return fmt.Errorf("%s is both an input of %s and the output of %s; write to another file",
				displayName(named[i]), words[0], t.Component())
		}
		if !empties {
			return nil
		}
		globbed := inputs.globbed()
		if i := slices.IndexFunc(globbed, isOutput); i >= 0 {
			return fmt.Errorf("%s matches an input of %s, and %s would overwrite it; write to another file, or remove this one if it is an old output",
				globbed[i], words[0], t.Component())
		}
		return nil
	}); err != nil {
		return err
	}
	return connect.Announce(t, outputTopic, path)
}
