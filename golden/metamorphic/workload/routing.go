package workload

import (
	"reflect"
	"slices"

	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func ownerOf(digest uint64, tasks int) int { return int(digest % uint64(tasks)) }

// routed returns the indexes of the tasks that a router picks: none, one or two.
func routed(digest uint64, tasks int) []int {
	r, owner := random(digest), ownerOf(digest, tasks)
	switch {
	case r.oneIn(16):
		return nil
	case r.oneIn(4) && tasks > 1:
		return []int{owner, (owner + 1) % tasks}
	}
	return []int{owner}
}

// Router makes the router of any custom grouping.
func Router[T any](targets []topo.TaskID) topo.Router[T] {
	return func(tuple T, dst []topo.TaskID) []topo.TaskID {
		for _, i := range routed(digestOf(reflect.ValueOf(&tuple).Elem()), len(targets)) {
			dst = append(dst, targets[i])
		}
		return dst
	}
}

// checkRoute returns the indexes of the tasks that get a tuple, which must include b's.
func (b *Bolt) checkRoute(d *delivery, sender *task) (receivers []int) {
	receivers = []int{b.Index()}
	switch d.in.Grouping {
	case dsl.GroupingAll:
		receivers = make([]int, b.peers)
		for i := range receivers {
			receivers[i] = (ownerOf(d.digest, b.peers) + i) % b.peers
		}
	case dsl.GroupingCustom:
		receivers = routed(d.digest, b.peers)
	case dsl.GroupingDirect:
		receivers[0] = ownerOf(d.digest, b.peers)
	case dsl.GroupingGlobal:
		receivers[0] = 0
	case dsl.GroupingNone:
		receivers[0] = sender.Index()
	case dsl.GroupingFields:
		b.claim(d.in.Input, d.key, 1)
	case dsl.GroupingPartialKey:
		b.claim(d.in.Input, d.key, 2)
	case dsl.GroupingLocalOrShuffle:
		isLocal := func(id topo.TaskID) bool { return b.run.tasks[id].Worker() == sender.Worker() }
		if !isLocal(b.ID()) && slices.ContainsFunc(b.Tasks(b.model.Name), isLocal) {
			b.violate("%s got a tuple from %s, whose worker has a task for it", d.in.Handler, sender)
		}
	}
	if !slices.Contains(receivers, b.Index()) {
		b.violate("%s got a tuple that %s sends to the tasks %v", d.in.Handler, d.in.Grouping, receivers)
	}
	return receivers
}

// shareOf splits a digest among the tasks that get its tuple. The shares add up
// to the digest only if each has had it once. The first task owns the tuple.
func shareOf(digest uint64, index int, receivers []int) (share uint64, owns bool) {
	if slices.Index(receivers, index) != 0 {
		return mix(digest, uint64(index)), false
	}
	share = digest
	for _, other := range receivers[1:] {
		share -= mix(digest, uint64(other))
	}
	return share, true
}

type routingKey struct {
	bolt   *dsl.Component
	in     *dsl.Input // nil in a bolt with keyed state, whose subscriptions share their keys
	digest uint64
}

// claim checks that in one run a key is seen by no more than so many tasks.
func (b *Bolt) claim(in *dsl.Input, digest uint64, most int) {
	key := routingKey{b.model, in, digest}
	if b.model.Key != nil {
		key.in = nil
	}
	b.run.mu.Lock()
	owners := b.run.owners[key]
	if !slices.Contains(owners, b.ID()) {
		owners = append(owners, b.ID())
		b.run.owners[key] = owners
	}
	b.run.mu.Unlock()
	if len(owners) > most {
		b.violate("one key was restored or sent to the tasks with the ids %v", owners)
	}
}
