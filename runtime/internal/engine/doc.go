// Package engine runs a topology. Packages topo and topoimpl are thin faces on it.
//
// A tuple goes from an [Emitter] through a route, which picks the tasks, into
// the outlet of a link. The link's channel carries typed batches to its inlet,
// where the receiving task's inbox hands each tuple to the handler and sends
// the batch back as credit. A fused route calls the handler instead.
package engine
