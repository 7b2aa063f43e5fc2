//go:build !amd64 || race || purego

package engine

import "sync/atomic"

// A counter has one writer and any number of readers. A reader that sees a
// count also sees what the writer stored before it.
type counter struct{ n atomic.Uint64 }

func (c *counter) own() uint64  { return c.n.Load() }
func (c *counter) set(n uint64) { c.n.Store(n) }
func (c *counter) increment()   { c.n.Store(c.n.Load() + 1) }
func (c *counter) load() uint64 { return c.n.Load() }
