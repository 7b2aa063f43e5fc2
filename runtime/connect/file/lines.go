package file

import (
	"errors"

	"github.com/topoc-dev/topoc/runtime/connect/file/internal/text"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// Lines returns a spout that calls emit with each line of paths, blank ones too,
// without its line end. LF, CRLF and CR each end a line.
func Lines(t *topo.Task, paths []string, emit func(line string), opts ...Option) (topo.Spout, error) {
	options, err := newReadOptions(opts)
	if err != nil {
		return nil, err
	}
	return newSpout(t, paths, options, lineFormat(func(line []byte) (int, error) {
		emit(string(line))
		return 0, nil
	}))
}

// lineFormat is a format with a record on each line. If handle finds one bad, it
// returns the offset of the fault.
func lineFormat(handle func(line []byte) (int, error)) format {
	return func(in *input) (parser, error) {
		return func() error {
			line, _, err := in.text.Line()
			if errors.Is(err, text.ErrTooLong) {
				return in.rejectLongLine()
			} else if err != nil {
				return err
			}
			offset, err := in.text.CheckPending()
			if err == nil {
				offset, err = handle(line)
			}
			if err != nil {
				return in.reject(offset, err)
			}
			in.text.Accept()
			return nil
		}, nil
	}
}
