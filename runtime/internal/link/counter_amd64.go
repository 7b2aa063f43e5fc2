//go:build !race && !purego

package link

import "sync/atomic"

// A Counter has one writer and any number of readers. A reader that sees a
// count also sees what the writer stored before it.
//
// On amd64 every store has that order, and the compiler keeps stores in order,
// so Set is a plain store. An atomic one would add a full fence to each emit.
// Without the fence a later load may pass the store; [Inbox] allows for it.
type Counter struct{ n uint64 }

// Own is Load for the writer.
func (c *Counter) Own() uint64 { return c.n }

// Set publishes a count.
func (c *Counter) Set(n uint64) { c.n = n }

// Load returns the latest count to any goroutine.
func (c *Counter) Load() uint64 { return atomic.LoadUint64(&c.n) }
