// Package topo runs the topologies that topoc generates.
//
// A program implements the generated Components interface, builds a [Topology]
// with the generated New function, and passes it to [Main] or calls
// [Topology.Run]. Each component runs as one or more tasks. A task's
// constructor, handlers, ticks and hooks never overlap, so they need no locks.
package topo
