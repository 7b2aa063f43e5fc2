package file

import (
	"bytes"
	"errors"

	"github.com/topoc-dev/topoc/runtime/connect/record"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// JSONLines returns a spout that emits a tuple for the JSON object on each line
// of paths. It skips blank lines, and keys that name no field.
func JSONLines[T any](t *topo.Task, out *topo.Emitter[T], paths []string, opts ...Option) (topo.Spout, error) {
	options, err := newReadOptions(opts)
	if err != nil {
		return nil, err
	}
	codec, err := record.NewJSON[T](options.cells)
	if err != nil {
		return nil, err
	}
	var tuple T
	return newSpout(t, paths, options, lineFormat(func(line []byte) (int, error) {
		switch value := bytes.TrimSpace(line); {
		case len(value) == 0:
			return 0, nil
		case value[0] == '[':
			return wholeRecord, errors.New("the line starts a JSON array, but JSON Lines has one object on each line; jq -c '.[]' converts it")
		case string(value) == "{":
			return wholeRecord, errors.New("the object does not end on its line, as JSON Lines needs; jq -c . converts it")
		}
		if err := codec.Decode(line, &tuple); err != nil {
			if e, ok := errors.AsType[*record.Error](err); ok && e.Offset >= 0 {
				return e.Offset, e.Err
			}
			return wholeRecord, err
		}
		out.Emit(tuple)
		return 0, nil
	}))
}
