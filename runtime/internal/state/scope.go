package state

// A Scope holds the key of the tuple that a task is handling. All the keyed
// states of a task share one.
type Scope[K any] struct {
	_      [64]byte // it is written for each tuple, so it gets cache lines of its own
	key    K
	active bool
	calls  uint64 // of handlers so far
	_      [64]byte
}

// Enter makes key current, for one call of a handler or a continuation.
func (s *Scope[K]) Enter(key K) {
	s.key, s.active = key, true
	s.calls++
}

// Leave ends that call.
func (s *Scope[K]) Leave() { s.active = false }

// Key returns the current key, if there is one.
func (s *Scope[K]) Key() (K, bool) { return s.key, s.active }

// Capture returns a function that enters the current key again, or nil if there is none.
func (s *Scope[K]) Capture() func() {
	if !s.active {
		return nil
	}
	key := s.key
	return func() { s.Enter(key) }
}
