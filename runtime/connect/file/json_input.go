package file

import (
	"bytes"
	"errors"
	"unicode/utf8"

	"github.com/topoc-dev/topoc/runtime/connect/record"
	"github.com/topoc-dev/topoc/runtime/topo"
)

const byteOrderMark = "\ufeff"

// A jsonLayout is where a position stands among JSON values. It is stored in checkpoints.
type jsonLayout struct {
	Column int        `json:"column,omitempty"` // the characters before it on its line
	Array  arrayPlace `json:"array,omitempty"`
	// Skipping is set inside a value that has been reported, and Skipped is its frame.
	Skipping bool      `json:"skipping,omitempty"`
	Skipped  jsonFrame `json:"skipped,omitzero"`
	Lost     bool      `json:"lost,omitempty"`      // until a line starts with a bracket
	Reported bool      `json:"truncated,omitempty"` // that the file is cut short here
}

// A jsonInput has what the two JSON formats share. Both can accept part of a line.
type jsonInput[T any] struct {
	*input
	layout  *jsonLayout
	objects *record.JSON[T]
	out     *topo.Emitter[T]
	tuple   T

	frame  jsonFrame // of the value that starts the unread text
	framed int       // how much of that text it has seen
}

func newJSONSpout[T any](t *topo.Task, out *topo.Emitter[T], paths []string, opts []Option, parserOf func(jsonInput[T]) parser) (topo.Spout, error) {
	options, err := newReadOptions(opts)
	if err != nil {
		return nil, err
	}
	objects, err := record.NewJSON[T](options.cells)
	if err != nil {
		return nil, err
	}
	return newSpout(t, paths, options, func(in *input) (parser, error) {
		return parserOf(jsonInput[T]{input: in, layout: &in.at.JSON, objects: objects, out: out}), nil
	})
}

// scan frames the value that starts unread, and reads each byte only once.
func (in *jsonInput[T]) scan(unread []byte) frameEnd {
	n, end := in.frame.scan(unread[in.framed:])
	in.framed += n
	return end
}

// decode sets the tuple from an object, or returns the offset of its fault.
func (in *jsonInput[T]) decode(object []byte) (int, error) {
	if offset, err := in.text.Check(object); err != nil {
		return offset, err
	}
	err := in.objects.Decode(object, &in.tuple)
	if err == nil {
		return 0, nil
	}
	if e, ok := errors.AsType[*record.Error](err); ok && e.Offset >= 0 {
		return e.Offset, e.Err
	}
	return wholeRecord, err
}

// placed counts in the part of the line that comes before the pending record.
func (in *jsonInput[T]) placed(bad BadRecord) BadRecord {
	if bad.Column > 0 && bad.Line == in.text.LineNumber() {
		bad.Column += in.layout.Column
	}
	return bad
}

// accept passes the first n bytes of the unread text.
func (in *jsonInput[T]) accept(n int) {
	if n == 0 {
		return
	}
	last, isNew := in.text.Take(n)
	if isNew {
		in.layout.Column = 0
	}
	in.layout.Column += countCharacters(bytes.TrimPrefix(last, []byte(byteOrderMark)))
	in.layout.Reported = false
	in.text.Accept()
	in.frame, in.framed = jsonFrame{}, 0
}

// countCharacters is right for a text that is counted in pieces, too.
func countCharacters(text []byte) (n int) {
	for _, c := range text {
		if utf8.RuneStart(c) {
			n++
		}
	}
	return n
}

// faultIn describes the first n bytes of the unread text, which are wrong at an offset.
func (in *jsonInput[T]) faultIn(n, offset int, cause error) BadRecord {
	in.text.Take(n)
	return in.placed(in.fault(offset, cause))
}

// rejectBytes reports the first n bytes of the unread text, and passes them if the handler agrees.
func (in *jsonInput[T]) rejectBytes(n, offset int, cause error) error {
	err := in.report(in.faultIn(n, offset, cause))
	if err == nil {
		in.accept(n)
	}
	return err
}

// leftLine notes that the rest of a line has been accepted, unless there is an error.
func (in *jsonInput[T]) leftLine(err error) error {
	if err == nil {
		in.layout.Column, in.frame, in.framed = 0, jsonFrame{}, 0
	}
	return err
}

// skipLine reports a line that is too long, and drops it if the handler agrees.
func (in *jsonInput[T]) skipLine(bad BadRecord) error {
	err := in.report(bad)
	if err == nil {
		in.text.SkipLine()
	}
	return in.leftLine(err)
}

// trimBlanks drops blanks from the start of text, line ends too if asked, and byte
// order marks, which stand where files were joined.
func trimBlanks(text []byte, lineEnds bool) []byte {
	for len(text) > 0 {
		switch c := text[0]; {
		case c == ' ' || c == '\t' || lineEnds && (c == '\n' || c == '\r'):
			text = text[1:]
		case c == byteOrderMark[0] && bytes.HasPrefix(text, []byte(byteOrderMark)):
			text = text[len(byteOrderMark):]
		default:
			return text
		}
	}
	return text
}
