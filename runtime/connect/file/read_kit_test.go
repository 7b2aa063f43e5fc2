package file_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/topoc-dev/topoc/runtime/connect/connecttest"
	"github.com/topoc-dev/topoc/runtime/connect/file"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func TestSpoutsPassTheConnectorTests(t *testing.T) {
	lines := func(t *topo.Task, out *topo.Emitter[person], paths []string, opts ...file.Option) (topo.Spout, error) {
		return file.Lines(t, paths, func(line string) {
			var p person
			_, _ = fmt.Sscan(line, &p.ID, &p.Name) // a broken line makes a record that was never added
			out.Emit(p)
		}, opts...)
	}
	for name, c := range map[string]struct {
		spout       func(*topo.Task, *topo.Emitter[person], []string, ...file.Option) (topo.Spout, error)
		header, row string
	}{
		"Lines":      {lines, "", "%d %s\n"},
		"CSV":        {file.CSV[person], "name;id\n", "%[2]q;%[1]d\n"},
		"JSON Lines": {file.JSONLines[person], "", "{\"id\":%d,\"name\":%q}\n"},
		"JSON":       {file.JSON[person], "", "{\n  \"id\": %d,\n  \"name\": %q\n}\n"},
	} {
		for mode, opts := range map[string][]file.Option{"to the end": nil, "followed": {file.Follow()}} {
			t.Run(name+" "+mode, func(t *testing.T) {
				if testing.Short() && name != "CSV" {
					t.Skip("short mode has one format")
				}
				t.Parallel() // following is mostly waiting
				connecttest.TestSource(t, func(t *testing.T) connecttest.Source[person] {
					folder := t.TempDir()
					return connecttest.Source[person]{
						Record: func(n int) person { return person{int64(n), "é" + strconv.Itoa(n)} },
						Add: func(part int, records []person) error {
							path, text := filepath.Join(folder, "part-"+strconv.Itoa(part)), ""
							if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
								text = c.header
							}
							for _, p := range records {
								text += fmt.Sprintf(c.row, p.ID, p.Name)
							}
							extend(t, path, text)
							return nil
						},
						New: func(t *topo.Task, out *topo.Emitter[person]) (topo.Spout, error) {
							return c.spout(t, out, []string{filepath.Join(folder, "*")}, opts...)
						},
						Follows: opts != nil,
					}
				})
			})
		}
	}
}
