package topo

import "github.com/topoc-dev/topoc/runtime/internal/engine"

// Failed is what a `failed(…)` input gets: a tuple that a bolt could not handle.
type Failed[T any] struct {
	// Tuple is as it arrived.
	Tuple T `json:"tuple"`
	// Err is the text of the last error or panic.
	Err string `json:"err"`
	// Attempts counts the tries, the first included.
	Attempts int `json:"attempts"`
}

// Permanent marks a handler's error as one that another try would not cure, so
// the bolt's `retry` does not apply to it. It returns nil for nil.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return engine.PermanentError{Err: err}
}
