// Package aggregates holds generated code for every aggregate and every sort of
// a window's key, and the tests that pin what that code does.
package aggregates

//go:generate go tool topoc generate

import "errors"

var errBadLabel = errors.New("bad label")

type label string

func (l *label) MarshalBinary() ([]byte, error) {
	if *l == "bad" {
		return nil, errBadLabel
	}
	return []byte(*l), nil
}

func (l *label) UnmarshalBinary(b []byte) error {
	*l = label(b)
	return nil
}

// Add counts the letters of the tags, and spoils them, as a fold may.
func (l *Letters) Add(s Sample) {
	for _, tag := range s.Tags {
		l.N += int64(len(tag))
	}
	clear(s.Tags)
}

// Merge adds the count of other.
func (l *Letters) Merge(other *Letters) { l.N += other.N }

// longest is the length of the longest tag, below 256.
type longest byte

func (l *longest) Add(s Sample) {
	for _, tag := range s.Tags {
		*l = max(*l, longest(len(tag)))
	}
	clear(s.Tags)
}

func (l *longest) Merge(other *longest) { *l = max(*l, *other) }

func (l *longest) MarshalBinary() ([]byte, error) { return []byte{byte(*l)}, nil }

func (l *longest) UnmarshalBinary(b []byte) error {
	if len(b) != 1 {
		return errors.New("want one byte")
	}
	*l = longest(b[0])
	return nil
}
