package workload

import (
	"fmt"
	"slices"

	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// A link is a stream between a task and another, as one of them sees it.
type link struct {
	stream string
	peer   topo.TaskID
}

// traffic sums up the tuples of a link.
type traffic struct {
	count    int
	sequence uint64 // depends on their order
}

func note(links map[link]traffic, l link, digest uint64) {
	old := links[l]
	links[l] = traffic{old.count + 1, mix(old.sequence, digest)}
}

// checkLinks is for a run that has dropped nothing. Each task must have had the
// tuples for which Emit named it, in their order.
func (f *Factory) checkLinks() error {
	for _, sender := range f.tasks {
		for _, stream := range sender.model.Outputs {
			for _, receiver := range f.tasks {
				sent, received := sender.sent[link{stream.Name, receiver.ID()}], receiver.received[link{stream.Name, sender.ID()}]
				switch {
				case subscriptions(receiver.model, stream, sender.model) > 1:
					// Emit does not say which of them a tuple took.
				case sent.count != received.count:
					return fmt.Errorf("%s sent %d tuples of %s to %s, which got %d", sender, sent.count, stream.Name, receiver, received.count)
				case sent != received:
					return fmt.Errorf("the tuples of %s from %s to %s were changed or reordered", stream.Name, sender, receiver)
				}
			}
		}
	}
	return nil
}

func subscriptions(bolt *dsl.Component, stream *dsl.Struct, sender *dsl.Component) (n int) {
	for _, in := range bolt.Inputs {
		if in.Feed == (dsl.Feed{Stream: stream}) && slices.Contains(in.From, sender) {
			n++
		}
	}
	return n
}
