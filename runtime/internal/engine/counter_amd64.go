//go:build !race && !purego

package engine

import "sync/atomic"

// A counter has one writer and any number of readers. A reader that sees a
// count also sees what the writer stored before it.
//
// On amd64 every store has that order, and the compiler keeps stores in order,
// so set is a plain store. An atomic one would add a full fence to each emit.
// Without the fence a later load may pass the store; [inbox.poll] allows for it.
type counter struct{ n uint64 }

func (c *counter) own() uint64  { return c.n }
func (c *counter) set(n uint64) { c.n = n }
func (c *counter) increment()   { c.n++ }
func (c *counter) load() uint64 { return atomic.LoadUint64(&c.n) }
