package connect

import (
	"bytes"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A connector's state is a JSON array for each task: of its splits, or of its
// batches. An object is from a connector that kept its own, and cannot read an array.
func isOwnFormat(stored []byte) bool { return bytes.HasPrefix(stored, []byte("{")) }

var errOwnFormat = errors.New("it was stored in a format of the connector's own, which the connector does not migrate")

// marshalArray does not write an empty array as null, which would pass for an object.
func marshalArray[E any](elements []E) ([]byte, error) {
	if len(elements) == 0 {
		return []byte("[]"), nil
	}
	return json.Marshal(elements)
}

// A storedSplit is what a checkpoint holds of a split.
type storedSplit[P any] struct {
	ID verbatim `json:"id"`
	// Serial orders the splits by when they became known.
	Serial   uint64   `json:"serial"`
	Location verbatim `json:"location,omitempty"`
	Revision verbatim `json:"revision,omitempty"`
	Position P        `json:"position"`
	Ended    bool     `json:"ended,omitempty"` // at that location and revision
}

func (s *storedSplit[P]) split(extent Extent) Split[P] {
	return Split[P]{ID: string(s.ID), Position: s.Position, Location: string(s.Location), Revision: string(s.Revision), Extent: extent}
}

func storedOf[P any](s Split[P], serial uint64) storedSplit[P] {
	return storedSplit[P]{ID: verbatim(s.ID), Serial: serial, Location: verbatim(s.Location), Revision: verbatim(s.Revision), Position: s.Position}
}

// A verbatim string survives JSON even if it is not UTF-8, as a file's name may not
// be. Such a one, and any that starts with a quote, is written as a Go literal.
type verbatim string

func (v verbatim) String() string {
	s := string(v)
	if !utf8.ValidString(s) || strings.HasPrefix(s, `"`) {
		return strconv.Quote(s)
	}
	return s
}

func (v verbatim) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

func (v *verbatim) UnmarshalText(text []byte) (err error) {
	s := string(text)
	if strings.HasPrefix(s, `"`) {
		s, err = strconv.Unquote(s)
	}
	*v = verbatim(s)
	return err
}
