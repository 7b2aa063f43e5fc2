package record

import (
	"fmt"
	"strconv"
	"strings"
)

// An Error says what is wrong with a record, and where in it.
type Error struct {
	Cell   int // the index of the cell, or -1
	Offset int // the byte offset in the JSON text, or -1
	Err    error
}

// Error returns the cause, without the place.
func (e *Error) Error() string { return e.Err.Error() }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// A fault is an error on its way out of nested values, which add to its path.
type fault struct {
	path   string
	offset int
	err    error
}

func (f *fault) under(step string) *fault {
	if f.path != "" && f.path[0] != '[' {
		step += "."
	}
	f.path = step + f.path
	return f
}

func (f *fault) cause() error {
	if f.path == "" {
		return f.err
	}
	return fmt.Errorf("field %s: %w", f.path, f.err)
}

func faultAt(offset int, err error) *fault {
	if err == nil {
		return nil
	}
	return &fault{offset: offset, err: err}
}

func faultOf(err error) *fault { return faultAt(0, err) }

// clip shortens text for a message.
func clip(text string, limit int) string {
	for i := range text {
		if i >= limit {
			return text[:i] + "…"
		}
	}
	return text
}

func quote(text string) string { return strconv.Quote(clip(text, 48)) }

// badValue gives an error that starts with the value.
func badValue(text, format string, args ...any) error {
	return fmt.Errorf("%s %s", quote(text), fmt.Sprintf(format, args...))
}

func quoteAll(texts []string) string {
	const shown = 20
	var quoted []string
	for _, text := range texts[:min(len(texts), shown)] {
		quoted = append(quoted, quote(text))
	}
	if len(texts) > shown {
		quoted = append(quoted, "…")
	}
	return strings.Join(quoted, ", ")
}
