package file

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/topoc-dev/topoc/runtime/connect/connecttest"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func TestSinksPassTheConnectorTests(t *testing.T) {
	for name, c := range map[string]struct {
		sink        func(*topo.Task, string, ...SinkOption) (*Sink[numbered], error)
		option      SinkOption
		header, row string
	}{
		"CSV":                     {NewCSVSink[numbered], SinkOption{}, "n\n", "%d\n"},
		"CSV, appending":          {NewCSVSink[numbered], Append(), "n\n", "%d\n"},
		"JSON Lines, overwriting": {NewJSONLinesSink[numbered], Overwrite(), "", "{\"n\":%d}\n"},
	} {
		t.Run(name, func(t *testing.T) {
			if testing.Short() && name != "CSV" {
				t.Skip("short mode has one format")
			}
			connecttest.TestSink(t, func(t *testing.T) connecttest.Sink[numbered] {
				path := filepath.Join(t.TempDir(), "out")
				return connecttest.Sink[numbered]{
					Record: func(n int) numbered { return numbered{int64(n)} },
					New: func(t *topo.Task) (func(context.Context, numbered) error, error) {
						sink, err := c.sink(t, path, c.option)
						return sink.Write, err
					},
					Published: func() ([]numbered, error) { return publishedNumbers(path+"*", c.header, c.row) },
				}
			})
		})
	}
}

func publishedNumbers(glob, header, row string) (all []numbered, _ error) {
	paths, err := filepath.Glob(glob)
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		for line := range strings.Lines(strings.TrimPrefix(string(data), header)) {
			var n numbered
			if _, err := fmt.Sscanf(line, row, &n.N); err != nil {
				return nil, fmt.Errorf("%s has the row %q: %w", path, line, err)
			}
			all = append(all, n)
		}
	}
	return all, nil
}
