package checkpoint

import (
	"context"
	"encoding/json"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A releaseOutput is one file in the state of the first release's file sink, as it is once published.
type releaseOutput struct {
	Part   int               `json:"part"` // the task, or -1 for the only one
	Size   int64             `json:"size"`
	CRC    uint32            `json:"crc32c"`
	Staged []json.RawMessage `json:"staged"`
}

// isPublished judges a checkpoint of the first release, which did not record its commits, by their results.
// The file sink was its only connector with a commit hook. A program's own hooks leave
// nothing to look at, but a start from the savepoint repeats them, as any restart does.
func isPublished(ctx context.Context, s Store, m Manifest) bool {
	c, err := Load(ctx, s, m)
	if err != nil {
		return false
	}
	for _, section := range c.Sections {
		path, isFileSink := strings.CutPrefix(section.State, "a sink for ")
		if section.Kind != Connector || !isFileSink {
			continue
		}
		var state struct {
			Files []releaseOutput `json:"files"`
		}
		if json.Unmarshal(section.Data, &state) != nil {
			return false
		}
		for _, output := range state.Files {
			if len(output.Staged) > 0 && !slices.ContainsFunc(guessPaths(s, filepath.FromSlash(path)), output.isAt) {
				return false
			}
		}
	}
	return true
}

// guessPaths allows for the job's working directory, which is not stored. It may be ours, or one above its checkpoints.
func guessPaths(s Store, path string) []string {
	paths := []string{path}
	if filepath.IsAbs(path) {
		return paths
	}
	// The name of a store is a path, unless it is in NATS.
	if dir, err := filepath.Abs(s.String()); err == nil {
		for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			paths = append(paths, filepath.Join(filepath.Dir(dir), path))
		}
	}
	return paths
}

// isAt reports whether the sink for path has published all of o. The checksum rules out a namesake.
func (o releaseOutput) isAt(path string) bool {
	if extension := filepath.Ext(path); o.Part >= 0 {
		path = strings.TrimSuffix(path, extension) + "-" + strconv.Itoa(o.Part) + extension
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() < o.Size {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }() // nothing was written
	sum := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	_, err = io.CopyN(sum, file, o.Size)
	return err == nil && sum.Sum32() == o.CRC
}
