package topo

// Failed is what a `failed(…)` input gets: a tuple that a bolt could not handle.
type Failed[T any] struct {
	// Tuple is as it arrived.
	Tuple T `json:"tuple"`
	// Err is the text of the last error or panic.
	Err string `json:"err"`
	// Attempts counts the tries, the first included.
	Attempts int `json:"attempts"`
}
