package workload

import (
	"reflect"

	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// state is all that a task declares. The checksums add up its tuples. The other
// states have random types, which cannot add, so each is a shadow: it holds what
// the checksum gives as a seed.
type state struct {
	checksum *topo.Value[uint64]
	values   []valueShadow

	// broadcast adds up the tuples that every task gets.
	broadcast *topo.Value[uint64]

	keyChecksum *table
	keyed       []*table
}

type valueShadow struct {
	name string
	get  func() reflect.Value
	set  func(seed uint64)
}

// A table is a [topo.Keyed] of any types.
type table struct {
	name    string
	current func() reflect.Value
	lookup  func(key reflect.Value) (value reflect.Value, ok bool)
	all     func(yield func(key, value reflect.Value) bool)
	delete  func(key reflect.Value)
	len     func() int
}

// Checksum is the part for the state of that name.
func Checksum(_ string, v *topo.Value[uint64]) Part {
	return func(t *task) { t.state.checksum = v }
}

// BroadcastChecksum is the part for the state of that name.
func BroadcastChecksum(_ string, v *topo.Value[uint64]) Part {
	return func(t *task) { t.state.broadcast = v }
}

// Value is the part for any other state that is not keyed.
func Value[V any](name string, v *topo.Value[V]) Part {
	return func(t *task) {
		t.state.values = append(t.state.values, valueShadow{
			name: name,
			get:  func() reflect.Value { return reflect.ValueOf(new(v.Get())).Elem() },
			set: func(seed uint64) {
				var value V
				fill(reflect.ValueOf(&value).Elem(), seed)
				v.Set(value)
				if t.model.Spout {
					spoil(reflect.ValueOf(&value).Elem()) // Set has stored a copy
				}
			},
		})
	}
}

// KeyChecksum is the part for the state of that name.
func KeyChecksum[K any](name string, k *topo.Keyed[K, uint64]) Part {
	return func(t *task) { t.state.keyChecksum = newTable(name, k) }
}

// Keyed is the part for any other keyed state.
func Keyed[K, V any](name string, k *topo.Keyed[K, V]) Part {
	return func(t *task) { t.state.keyed = append(t.state.keyed, newTable(name, k)) }
}

func newTable[K, V any](name string, k *topo.Keyed[K, V]) *table {
	return &table{
		name:    name,
		current: func() reflect.Value { return reflect.ValueOf(k.Current()).Elem() },
		lookup: func(key reflect.Value) (reflect.Value, bool) {
			value, ok := k.Lookup(key.Interface().(K))
			return reflect.ValueOf(value).Elem(), ok
		},
		all: func(yield func(key, value reflect.Value) bool) {
			k.All()(func(key K, value *V) bool { return yield(reflect.ValueOf(&key).Elem(), reflect.ValueOf(value).Elem()) })
		},
		delete: func(key reflect.Value) { k.Delete(key.Interface().(K)) },
		len:    k.Len,
	}
}

func (t *task) setValues(checksum uint64) {
	t.state.checksum.Set(checksum)
	for _, shadow := range t.state.values {
		shadow.set(checksum)
	}
}

// checkState compares the shadows with their checksums.
func (t *task) checkState(when string) {
	s := &t.state
	for _, shadow := range s.values {
		if value := shadow.get(); !isShadowOf(s.checksum.Get(), value) {
			t.violate("state %s, %s, is not what was set: %+v", shadow.name, when, value)
		}
	}
	for _, shadow := range s.keyed {
		if shadow.len() != s.keyChecksum.len() {
			t.violate("state %s, %s, has %d keys, and %s has %d", shadow.name, when, shadow.len(), s.keyChecksum.name, s.keyChecksum.len())
		}
		for key, checksum := range s.keyChecksum.all {
			if value, ok := shadow.lookup(key); !ok || !isShadowOf(checksum.Uint(), value) {
				t.violate("state %s, %s, is not what was set for the key %+v: %+v", shadow.name, when, key, value)
			}
		}
	}
}

func isShadowOf(checksum uint64, value reflect.Value) bool {
	want := reflect.New(value.Type()).Elem()
	if checksum != 0 {
		fill(want, checksum)
	}
	return digestOf(value) == digestOf(want)
}

// weigh makes a sum depend on the key or task that holds it, and keeps it a sum.
func weigh(sum, holder uint64) uint64 { return sum * (mix(holder, 0) | 1) }

func (b *Bolt) valueName() string { return "value state of " + b.model.Name }
func (b *Bolt) keyedName() string { return "keyed state of " + b.model.Name }

func (b *Bolt) broadcastName() string { return "broadcast state of " + b.model.Name }

// addToBroadcast is for every task that gets the tuple. One of them keeps the books.
func (b *Bolt) addToBroadcast(d *delivery) {
	if v := b.state.broadcast; v != nil && d.in.Grouping == dsl.GroupingAll {
		if v.Set(v.Get() + d.seed); b.Index() == 0 {
			b.books.balances.add(b.broadcastName(), 1, d.seed)
		}
	}
}

func (b *Bolt) addToState(d *delivery) {
	s := &b.state
	if s.checksum != nil {
		b.setValues(s.checksum.Get() + d.seed)
		b.books.balances.add(b.valueName(), 1, weigh(d.seed, uint64(b.Index())))
	}
	if s.keyChecksum != nil && d.in.Grouping == dsl.GroupingFields {
		checksum := s.keyChecksum.current()
		checksum.SetUint(checksum.Uint() + d.seed)
		for _, shadow := range s.keyed {
			fill(shadow.current(), checksum.Uint())
		}
		b.books.balances.add(b.keyedName(), 1, weigh(d.seed, d.key))
	}
}

func (b *Bolt) claimRestoredKeys() {
	if keys := b.state.keyChecksum; keys != nil {
		for key := range keys.all {
			b.claim(nil, keyOf(key), 1)
		}
		b.run.record(func(t *Trace) { t.RestoredKeys[b.model.Name] += keys.len() })
	}
}

// evictKeys moves some keys from the state to the books.
func (b *Bolt) evictKeys(round uint64) {
	keys := b.state.keyChecksum
	if keys == nil {
		return
	}
	for key, checksum := range keys.all {
		if mix(checksum.Uint(), round)%4 == 0 {
			b.reportKey(key, checksum.Uint())
			for _, shadow := range b.state.keyed {
				shadow.delete(key)
			}
			keys.delete(key)
		}
	}
}

func (b *Bolt) reportKey(key reflect.Value, checksum uint64) {
	sum := weigh(checksum, keyOf(key))
	b.books.tallies.add(b.keyedName(), 0, sum)
	b.books.balances.add(b.keyedName(), 0, -sum)
}

func (b *Bolt) reportState() {
	b.checkState("at the end")
	if checksum := b.state.checksum; checksum != nil {
		b.books.tallies.add(b.valueName(), 0, checksum.Get())
		b.books.balances.add(b.valueName(), 0, -weigh(checksum.Get(), uint64(b.Index())))
	}
	if v := b.state.broadcast; v != nil && b.Index() == b.peers-1 { // which has stored none of it, unless it is alone
		b.books.tallies.add(b.broadcastName(), 0, v.Get())
		b.books.balances.add(b.broadcastName(), 0, -v.Get())
	}
	if keys := b.state.keyChecksum; keys != nil {
		for key, checksum := range keys.all {
			b.reportKey(key, checksum.Uint())
		}
	}
}
