package file

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/topoc-dev/topoc/runtime/connect/file/internal/text"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// JSONLines returns a spout that emits a tuple for the JSON object on each line
// of paths. It skips blank lines, and keys that name no field. Under [Follow], a
// whole object does not wait for its line end.
func JSONLines[T any](t *topo.Task, out *topo.Emitter[T], paths []string, opts ...Option) (topo.Spout, error) {
	return newJSONSpout(t, out, paths, opts, func(in jsonInput[T]) parser { return (&jsonLinesParser[T]{jsonInput: in}).next })
}

var (
	errArrayLine = errors.New("the line starts a JSON array, but JSON Lines has one object on each line; read the file with file.JSON")
	errOpenLine  = errors.New("the object does not end on its line, as JSON Lines needs; read the file with file.JSON")
)

type jsonLinesParser[T any] struct {
	jsonInput[T]
	needsLineEnd bool // the rest of the line does not start with a value of its own
}

func (p *jsonLinesParser[T]) next() error {
	// A writer that has left out one line end may leave out all of them.
	if p.layout.Column > 0 {
		if value := p.wholeValue(); value != nil {
			return p.takeEarly(value)
		}
	}
	line, _, err := p.text.Line()
	switch {
	case errors.Is(err, text.ErrMore) && p.options.text.Follow:
		if value := p.wholeValue(); value != nil {
			return p.takeEarly(value)
		}
		return err
	case errors.Is(err, text.ErrTooLong):
		p.needsLineEnd = false
		return p.rejectLong()
	case err != nil:
		return err
	}
	p.needsLineEnd = false
	if offset, err := p.emit(line); err != nil {
		return p.leftLine(p.pass(p.placed(p.fault(offset, err))))
	}
	p.text.Accept()
	return p.leftLine(nil)
}

// emit handles a line, or returns the offset of its fault.
func (p *jsonLinesParser[T]) emit(line []byte) (int, error) {
	value := bytes.TrimSpace(line)
	if len(value) == 0 {
		return 0, nil
	}
	offset, err := p.decode(line)
	if err == nil {
		p.out.Emit(p.tuple)
		return 0, nil
	}
	if _, notText := p.text.Check(line); notText != nil {
		return offset, err
	}
	switch n, end := new(jsonFrame).scan(value); {
	case value[0] == '[':
		return wholeRecord, errArrayLine
	case string(value) == "{":
		return wholeRecord, errOpenLine
	case value[0] != '{':
	case end == frameOpen:
		err = fmt.Errorf("%w; if the object goes on in the next line, read the file with file.JSON", err)
	case bytes.HasPrefix(trimBlanks(value[n:], false), []byte("{")):
		err = fmt.Errorf("%w; file.JSON reads several objects on a line", err)
	}
	return offset, err
}

func (p *jsonLinesParser[T]) rejectLong() error {
	bad := p.oversized("")
	if bytes.HasPrefix(trimBlanks(p.text.Pending(), false), []byte("[")) {
		bad.Err = errArrayLine
	}
	return p.skipLine(bad)
}

// wholeValue returns the unread text up to the end of its first object or array,
// if that is valid JSON on one line and nothing but a further object follows it.
func (p *jsonLinesParser[T]) wholeValue() []byte {
	unread, _ := p.text.Unread()
	if p.framed == 0 {
		value := trimBlanks(unread, false)
		if len(value) == 0 || value[0] != '{' && value[0] != '[' {
			return nil
		}
	}
	if p.needsLineEnd || p.scan(unread) == frameOpen {
		return nil
	}
	value, rest := unread[:p.framed], trimBlanks(unread[p.framed:], false)
	p.needsLineEnd = len(value) > p.options.text.Limit || bytes.ContainsAny(value, "\r\n") || !json.Valid(trimBlanks(value, false)) ||
		len(rest) > 0 && rest[0] != '{' && rest[0] != '\r' && rest[0] != '\n'
	if p.needsLineEnd {
		return nil
	}
	return value
}

// takeEarly handles a value before its line has ended.
func (p *jsonLinesParser[T]) takeEarly(value []byte) error {
	if offset, err := p.emit(bytes.TrimPrefix(value, []byte(byteOrderMark))); err != nil {
		return p.rejectBytes(len(value), offset, err)
	}
	p.accept(len(value))
	return nil
}
