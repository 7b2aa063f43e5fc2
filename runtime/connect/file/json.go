package file

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/topoc-dev/topoc/runtime/connect/file/internal/text"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// JSON returns a spout that emits a tuple for each object of paths. A file holds
// an array of objects, or objects one after another, laid out in any way. It
// skips keys that name no field.
//
// Each object is a record: only one is in memory at a time, [MaxRecordSize]
// applies to it, and a checkpoint can fall between any two.
func JSON[T any](t *topo.Task, out *topo.Emitter[T], paths []string, opts ...Option) (topo.Spout, error) {
	return newJSONSpout(t, out, paths, opts, func(in jsonInput[T]) parser { return (&jsonParser[T]{in}).next })
}

// An arrayPlace says what came last in a top-level array.
type arrayPlace string

const (
	outsideArray arrayPlace = ""
	afterBracket arrayPlace = "bracket"
	afterElement arrayPlace = "element"
	afterComma   arrayPlace = "comma"
)

var (
	errNoElement   = errors.New("not valid JSON: the array has a comma with no element beside it")
	errNoComma     = errors.New("not valid JSON: a comma or the end of the array must follow an element")
	errNotJSON     = errors.New("the text does not start a JSON object, or an array of objects")
	errCutArray    = errors.New("the file is truncated: it ends inside an array")
	errCutObject   = errors.New("the file is truncated: it ends inside an object")
	errNextUnknown = errors.New("a quote or a bracket is missing, so the array's next element cannot be found")
)

type jsonParser[T any] struct{ jsonInput[T] }

// next handles a value, or a piece of what stands between two.
func (p *jsonParser[T]) next() error {
	unread, after := p.text.Unread()
	switch {
	case p.framed > 0:
		return p.value(unread, after)
	case len(unread) == 0:
		return p.ranOut(after)
	case p.layout.Skipping:
		return p.skip(unread)
	case len(unread) < len(byteOrderMark) && strings.HasPrefix(byteOrderMark, string(unread)) && errors.Is(after, text.ErrMore):
		return after
	case p.layout.Lost:
		return p.lostLine(unread)
	}
	if blanks := len(unread) - len(trimBlanks(unread, true)); blanks > 0 {
		p.accept(blanks)
		return p.next()
	}
	if p.layout.Array != outsideArray {
		return p.inArray(unread, after)
	}
	switch unread[0] {
	case '{':
		return p.value(unread, after)
	case '[':
		p.accept(1)
		p.layout.Array = afterBracket
	default:
		p.layout.Lost = true
	}
	return nil
}

func (p *jsonParser[T]) inArray(unread []byte, after error) error {
	place := &p.layout.Array
	switch c := unread[0]; {
	case c == ',' && *place == afterElement:
		p.accept(1)
		*place = afterComma
		return nil
	case c == ']' && *place != afterComma:
		p.accept(1)
		*place = outsideArray
		return nil
	case c == ',':
		return p.rejectBytes(1, 0, errNoElement)
	case c == ']':
		return p.mend(errNoElement, afterElement)
	case c == '{' && *place == afterElement:
		return p.mend(errNoComma, afterComma)
	case c == '}' || *place == afterElement:
		// What follows may be the inside of an element that seemed to end here.
		return p.faultIn(1, 0, fmt.Errorf("%w; %w", errNoComma, errNextUnknown))
	}
	return p.value(unread, after)
}

// mend reports a fault of commas, and goes on as if it were not there.
func (p *jsonParser[T]) mend(cause error, place arrayPlace) error {
	err := p.rejectBytes(0, 0, cause)
	if err == nil {
		p.layout.Array = place
	}
	return err
}

// value goes on with the value that starts the unread text.
func (p *jsonParser[T]) value(unread []byte, after error) error {
	end := p.scan(unread)
	frame, value := p.frame, unread[:p.framed]
	var err error
	switch {
	case end == frameBroken && p.layout.Array != outsideArray:
		offset, cause := p.decode(unread[:len(value)+1])
		return p.faultIn(len(value), offset, fmt.Errorf("%w; %w", cause, errNextUnknown))
	case len(value) > p.options.text.Limit:
		err = p.rejectLong(len(value))
	case end == frameOpen && !errors.Is(after, io.EOF):
		return after
	case end == frameOpen:
		err = p.rejectCut(value)
	case end == frameBroken:
		offset, cause := p.decode(unread[:len(value)+1])
		err = p.rejectBytes(len(value), offset, cause)
	default:
		err = p.emit(value)
	}
	if err == nil {
		p.passed(frame, end)
	}
	return err
}

func (p *jsonParser[T]) emit(object []byte) error {
	if offset, err := p.decode(object); err != nil {
		return p.rejectBytes(len(object), offset, err)
	}
	p.out.Emit(p.tuple)
	p.accept(len(object))
	return nil
}

// passed notes how far a value has been accepted.
func (p *jsonParser[T]) passed(frame jsonFrame, end frameEnd) {
	l := p.layout
	l.Skipping, l.Skipped, l.Lost = false, jsonFrame{}, end == frameBroken
	if end == frameOpen {
		l.Skipping, l.Skipped = true, frame
	}
	if l.Array != outsideArray {
		l.Array = afterElement
	}
}

func (p *jsonParser[T]) rejectLong(n int) error {
	p.text.Take(n)
	bad := p.oversized("")
	bad.Column = p.layout.Column + 1
	err := p.report(bad)
	if err == nil {
		p.accept(n)
	}
	return err
}

// skip drops more of a value that has been reported.
func (p *jsonParser[T]) skip(unread []byte) error {
	frame := p.layout.Skipped
	n, end := frame.scan(unread)
	if end == frameBroken && p.layout.Array != outsideArray {
		return p.faultIn(n, n, errNextUnknown)
	}
	p.accept(n)
	p.passed(frame, end)
	return nil
}

// ranOut returns what comes after the buffered text, once it has reported an end
// that is too early.
func (p *jsonParser[T]) ranOut(after error) error {
	if l := p.layout; errors.Is(after, io.EOF) && (l.Skipping || l.Array != outsideArray) && !l.Reported {
		return p.rejectCut(nil)
	}
	return after
}

func (p *jsonParser[T]) rejectCut(rest []byte) error {
	cause := errCutArray
	if p.layout.Array == outsideArray {
		cause = errCutObject
	}
	offset := len(rest)
	if nul := bytes.IndexByte(rest, 0); nul >= 0 {
		offset, cause = p.text.Check(rest) // it is more likely to be UTF-16
	}
	err := p.rejectBytes(len(rest), offset, cause)
	p.layout.Reported = err == nil
	return err
}

// lostLine reports each line after a fault outside an array, up to one that starts
// with a bracket. An indented bracket may be inside the broken object.
func (p *jsonParser[T]) lostLine(unread []byte) error {
	if start := bytes.TrimPrefix(unread, []byte(byteOrderMark)); p.layout.Column == 0 && len(start) > 0 && (start[0] == '{' || start[0] == '[') {
		p.layout.Lost = false
		return nil
	}
	line, _, err := p.text.Line()
	if errors.Is(err, text.ErrTooLong) {
		bad := p.oversized("")
		bad.Err = errNotJSON
		return p.skipLine(bad)
	} else if err != nil {
		return err
	}
	value := trimBlanks(line, false)
	if len(value) == 0 {
		p.text.Accept()
		return p.leftLine(nil)
	}
	offset, cause := p.text.Check(line)
	if cause == nil {
		offset, cause = len(line)-len(value), errNotJSON
	}
	return p.leftLine(p.pass(p.placed(p.fault(offset, cause))))
}
