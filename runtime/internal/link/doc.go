// Package link carries the tuples of one subscription from one task to one task.
//
// A link is an [Outlet], which the sending goroutine owns, and an [Inlet], which
// the receiving one owns. The outlet sends a batch down a channel as soon as it
// starts to fill it, and publishes the number of tuples written. So the receiver
// can always read every emitted tuple, whatever the sender does next, and nothing
// is flushed. A batch that has been read goes back as credit.
//
// Tuples are numbered from the start of their link. A [Barrier] is stored beside
// the queue with such a number, so a full queue cannot block it.
//
// A timed link also carries its sender's watermark, which the receiver fetches from
// a [WatermarkSlot], and labels that say which split a run of tuples comes from.
//
// An [Inbox] reads all the links into one goroutine. The package starts no
// goroutine of its own.
package link
