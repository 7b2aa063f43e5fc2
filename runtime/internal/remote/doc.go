// Package remote carries links between workers, over a network that delivers
// each message once and in order.
//
// Such a link has three stretches: an ordinary link from the sending task to the
// goroutine of a [Peer], frames of encoded tuples on the network, and a queue of
// frames that the receiving task decodes. The receiver's credit paces the first two.
package remote
