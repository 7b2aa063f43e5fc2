package connect

import (
	"bytes"
	"errors"
	"fmt"
)

// A connector's state is a JSON array for each task: of its splits, or of its
// batches. An object is from a connector that kept its own, and cannot read an array.
func isOwnFormat(stored []byte) bool { return bytes.HasPrefix(stored, []byte("{")) }

// neverListed is what a task stores if its source has not been listed in any run.
const neverListed = "null"

func isFresh(stored map[int][]byte) bool {
	for _, data := range stored {
		if string(data) != neverListed {
			return false
		}
	}
	return true
}

// unreadable is for stored state whose type the connector has changed.
func unreadable(name string, err error) error {
	return CannotResume(fmt.Errorf("restoring state %s: %w; make the connector as it was", name, err))
}

var errOwnFormat = errors.New("it was stored in a format of the connector's own, which the connector does not migrate")

// A storedSplit is what a checkpoint holds of a split.
type storedSplit[P any] struct {
	ID string `json:"id"`
	// Serial orders the splits by when they became known.
	Serial   uint64 `json:"serial"`
	Location string `json:"location,omitempty"`
	Revision string `json:"revision,omitempty"`
	Position P      `json:"position"`
	Ended    bool   `json:"ended,omitempty"` // at that location and revision
}

func (s *storedSplit[P]) split(extent Extent) Split[P] {
	return Split[P]{ID: s.ID, Position: s.Position, Location: s.Location, Revision: s.Revision, Extent: extent}
}

func storedOf[P any](s Split[P], serial uint64) storedSplit[P] {
	return storedSplit[P]{ID: s.ID, Serial: serial, Location: s.Location, Revision: s.Revision, Position: s.Position}
}
