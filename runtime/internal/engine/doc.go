// Package engine runs a topology, by joining packages link, state, eventtime,
// coordinator and remote. Packages topo and topoimpl are thin faces on it.
//
// A tuple goes from an [Emitter] through a route, which picks the tasks, into the
// outlet of a link. The inbox of the receiving chain hands it to the handler. A
// fused route calls the handler instead.
//
// Each struct says which goroutine owns it, and docs/architecture.md lists the goroutines.
package engine
