package crash

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path/filepath"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/internal/checkpoint/inspect"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/ledger"
)

// state reads the last checkpoint.
func (j *job) state() (state ledger.Results) {
	folder, err := checkpoint.ReadFolder(filepath.Join(j.dir, checkpointDir))
	j.must(err)
	var printed, compact bytes.Buffer
	j.must(inspect.Print(j.t.Context(), &printed, folder, 0))
	j.must(json.Compact(&compact, printed.Bytes()))
	var document struct {
		Components map[string]struct {
			State map[string][]struct {
				Task       int
				Key, Value json.RawMessage
			}
		}
	}
	j.must(json.Unmarshal(compact.Bytes(), &document))
	for component, c := range document.Components {
		for name, entries := range c.State {
			for _, e := range entries {
				if e.Key == nil {
					e.Key = fmt.Append(nil, e.Task)
				}
				state = append(state, fmt.Sprintf("%s.%s[%s]: %s", component, name, e.Key, e.Value))
			}
		}
	}
	return state
}
