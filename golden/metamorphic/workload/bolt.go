package workload

import (
	"context"
	"reflect"
	"time"

	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// evictEvery is the number of tuples between two evictions of keys.
const evictEvery = 500

// A Bolt is a task of a bolt.
type Bolt struct {
	*task
	inputs []*input
	async  *topo.Async[uint64] // nil if it works in its handlers
	books  books               // since the last checkpoint

	retrying *delivery // whose handler is to be called again
	applied  uint64
	buffered []uint64 // the seeds of what the next tick emits
}

type input struct {
	*dsl.Input
	salt     uint64
	arrivals map[*dsl.Component]string
	key      [][]int // the indexes of its fields, from the first tuple on
}

// A delivery is a tuple on its way through a bolt.
type delivery struct {
	in     *input
	digest uint64 // of the tuple
	key    uint64 // the digest of its key, if the grouping has one
	seed   uint64 // of all that the bolt does with it
	source topo.TaskID
	fate
}

// Bolt makes a task of a bolt.
func (f *Factory) Bolt(inner *topo.Task, parts ...Part) *Bolt {
	b := &Bolt{task: f.newTask(inner, parts), books: newBooks()}
	for _, model := range b.model.Inputs {
		in := &input{Input: model, salt: mix(b.salt, hashString(model.Handler)), arrivals: map[*dsl.Component]string{}}
		for _, sender := range model.From {
			in.arrivals[sender] = Arrivals(b.model, model, sender)
		}
		b.inputs = append(b.inputs, in)
	}
	if limit := f.Async[b.model.Name]; limit > 0 {
		b.async = topo.NewAsync[uint64](inner, limit)
	}
	b.claimRestoredKeys()
	b.OnCheckpoint(b.onCheckpoint)
	b.OnCommit(b.onCommit)
	b.OnDrain(b.onDrain)
	return b
}

// Handle is the handler of each subscription. tuple points to its argument.
func (b *Bolt) Handle(subscription int, tuple any) error {
	in, v := b.inputs[subscription], reflect.ValueOf(tuple).Elem()
	defer spoil(v)
	d := b.retrying
	if d == nil {
		if d = b.receive(in, v); d == nil {
			return nil
		}
	} else if d.in != in || d.digest != digestOf(v) {
		b.violate("%s is tried again with another tuple: %+v", d.in.Handler, v)
	}
	if b.async != nil {
		b.startWork(d)
		return nil
	}
	return b.try(d)
}

// receive checks and counts a tuple. If several tasks get it, all but one return nil.
func (b *Bolt) receive(in *input, tuple reflect.Value) *delivery {
	var whole digester
	if whole.value(tuple); whole.stowaway {
		b.violate("%s got a field that does not travel: %+v", in.Handler, tuple)
	}
	d := &delivery{in: in, digest: whole.sum, source: b.Source()}
	d.seed = mix(d.digest, in.salt)
	sender := b.run.tasks[d.source]
	if sender == nil || in.arrivals[sender.model] == "" {
		b.violate("%s got a tuple from task %d, to which it does not subscribe", in.Handler, d.source)
		return nil
	}
	if in.Failed {
		tuple = tuple.FieldByName("Tuple")
	} else {
		note(b.received, link{in.Stream.Name, d.source}, d.digest)
	}
	if in.key == nil {
		in.key = indexesOf(tuple.Type(), in.Keys)
	}
	d.key = keyOfTuple(tuple, in.key)
	b.addToBroadcast(d)
	receivers := b.checkRoute(d, sender)
	sum, owns := shareOf(d.digest, b.Index(), receivers)
	if !owns {
		b.books.tallies.add(in.arrivals[sender.model], 0, sum)
		return nil
	}
	b.books.tallies.add(in.arrivals[sender.model], 1, sum)
	d.fate = fateOf(b.model, in.Input, d.seed)
	if d.tries > 1 {
		b.books.tallies.add(Retries(b.model), 1, d.seed)
	}
	if d.doomed {
		b.books.tallies.add(Losses(b.model), 1, d.seed)
	}
	return d
}

// apply is what a bolt does with a tuple, once.
func (b *Bolt) apply(d *delivery) {
	b.addToState(d)
	if b.applied++; b.applied%evictEvery == 0 {
		b.evictKeys(b.applied / evictEvery)
	}
	if b.model.Tick > 0 && mix(d.seed, 0)%2 == 0 {
		b.buffered = append(b.buffered, d.seed)
	} else {
		b.emit(d.seed)
	}
}

// Tick emits what the handlers have left for it.
func (b *Bolt) Tick(context.Context, time.Time) error {
	if len(b.buffered) > 0 {
		b.run.record(func(t *Trace) { t.Ticks++ })
	}
	b.flush()
	return nil
}

func (b *Bolt) flush() {
	for _, seed := range b.buffered {
		b.emit(seed)
	}
	b.buffered = b.buffered[:0]
}

func (b *Bolt) onCheckpoint(_ context.Context, id uint64) error {
	if b.isVictim(FailInCheckpoint) && isClosed(b.run.script.due) {
		return ErrCrash
	}
	if mix(b.salt, id+uint64(b.Index()))%4 == 0 {
		time.Sleep(time.Millisecond) // so that tuples on other links overtake this barrier
	}
	b.flush()
	if err := b.run.ledger.Stage(id, b.books); err != nil {
		b.violate("%v", err)
	}
	b.books = newBooks()
	return nil
}

func (b *Bolt) onCommit(_ context.Context, id uint64) error {
	if b.isVictim(FailInCommit) && b.run.script.covers(id) {
		return ErrCrash
	}
	b.run.ledger.Commit(id)
	return nil
}

func (b *Bolt) onDrain(context.Context) error {
	b.flush()
	b.reportState()
	if b.isVictim(FailInDrain) {
		return ErrCrash
	}
	if b.run.CheckpointInterval == 0 {
		b.run.ledger.Publish(b.books)
	}
	return nil
}

func (b *Bolt) isVictim(of Ending) bool {
	return b.run.Ending == of && b.run.Victim == b.model.Name && b.Index() == b.peers-1
}
