package connect

import "sync/atomic"

// A lock is a mutex whose waiters block on a channel. Its holder may sleep between
// two tries, and package testing/synctest does not move its clock past a sync.Mutex.
type lock struct {
	claims   atomic.Int32
	handover chan struct{} // with room for one
}

func (l *lock) Lock() {
	if l.claims.Add(1) > 1 {
		<-l.handover
	}
}

func (l *lock) Unlock() {
	if l.claims.Add(-1) > 0 {
		l.handover <- struct{}{}
	}
}
