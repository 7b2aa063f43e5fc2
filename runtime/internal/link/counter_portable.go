//go:build !amd64 || race || purego

package link

import "sync/atomic"

// A Counter has one writer and any number of readers. A reader that sees a
// count also sees what the writer stored before it.
type Counter struct{ n atomic.Uint64 }

// Own is Load for the writer.
func (c *Counter) Own() uint64 { return c.n.Load() }

// Set publishes a count.
func (c *Counter) Set(n uint64) { c.n.Store(n) }

// Load returns the latest count to any goroutine.
func (c *Counter) Load() uint64 { return c.n.Load() }
