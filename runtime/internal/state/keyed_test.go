package state

import (
	"encoding/binary"
	"errors"
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/internal/wire"
)

var longCodec = Codec[uint64]{
	Append: func(v uint64, b []byte) ([]byte, error) { return binary.LittleEndian.AppendUint64(b, v), nil },
	Decode: func(v *uint64, d *wire.Decoder) { *v = d.Uint64() },
}

var encodedSpec = Spec[uint64, uint64]{
	Name: "count", Key: longCodec, Value: longCodec,
	AppendKey: func(b []byte, key uint64) ([]byte, error) { return longCodec.Append(key, b) },
}

func eachIndex(t *testing.T, test func(*testing.T, Spec[uint64, uint64])) {
	native := encodedSpec
	native.NewIndex = NativeIndex[uint64, uint64]
	t.Run("encoded", func(t *testing.T) { test(t, encodedSpec) })
	t.Run("native", func(t *testing.T) { test(t, native) })
}

func newKeyed[V any](t testing.TB, spec Spec[uint64, V]) *Keyed[uint64, V] {
	return NewKeyed(spec, new(Scope[uint64]), func(err error) { t.Error(err) }, func() {})
}

func contents(k *Keyed[uint64, uint64]) map[uint64]uint64 {
	all := map[uint64]uint64{}
	for key, value := range k.All() {
		all[key] = *value
	}
	return all
}

func save(t *testing.T, k *Keyed[uint64, uint64]) []checkpoint.Section { return sectionsOf(t, k.Save) }

func TestKeyedActsAsAMap(t *testing.T) {
	eachIndex(t, func(t *testing.T, spec Spec[uint64, uint64]) {
		k, model, random := newKeyed(t, spec), map[uint64]uint64{}, rand.New(rand.NewPCG(1, 2))
		for range 20_000 {
			key, victim := random.Uint64N(300), random.Uint64N(600)
			k.scope.Enter(key)
			old, found := k.Lookup(victim)
			want, exists := model[victim]
			k.Delete(victim)
			delete(model, victim)
			*k.Current()++
			model[key]++
			if found != exists || found && *old != want {
				t.Fatalf("the value of key %d changed within the call that deleted it", victim)
			}
			k.scope.Leave()
		}
		if !maps.Equal(contents(k), model) || k.Len() != len(model) {
			t.Errorf("%d keys differ from the model's %d", k.Len(), len(model))
		}
	})
}

func TestAScopeCanBeEnteredAgain(t *testing.T) {
	k := newKeyed(t, encodedSpec)
	if k.scope.Capture() != nil {
		t.Error("a key was captured where there is none")
	}
	if _, ok := k.scope.Key(); ok {
		t.Error("there is a key before the first call")
	}
	k.scope.Enter(7)
	enterSeven := k.scope.Capture()
	k.scope.Enter(8)
	enterSeven()
	if key, ok := k.scope.Key(); key != 7 || !ok {
		t.Errorf("the key is %d, %t", key, ok)
	}
	if *k.Current() = 1; !maps.Equal(contents(k), map[uint64]uint64{7: 1}) {
		t.Errorf("got %v", contents(k))
	}
}

func TestRestoreDealsKeysToTheirOwners(t *testing.T) {
	eachIndex(t, func(t *testing.T, spec Spec[uint64, uint64]) {
		const keys = 70_000 // more than one section holds
		saved := newKeyed(t, spec)
		for key := range uint64(keys + 1) {
			saved.scope.Enter(key)
			*saved.Current() = 2 * key
		}
		saved.Delete(keys)
		sections := save(t, saved)
		owners := []*Keyed[uint64, uint64]{newKeyed(t, spec), nil, newKeyed(t, spec)}
		if err := spec.Restore(streamOf(sections), owners, func(key []byte) int { return int(binary.LittleEndian.Uint64(key) % 3) }); err != nil || len(sections) < 2 {
			t.Fatalf("%d sections: %v", len(sections), err)
		}
		for key := range uint64(keys + 1) {
			for i, owner := range owners {
				if owner == nil {
					continue
				}
				if value, found := owner.Lookup(key); found != (key < keys && int(key%3) == i) || found && *value != 2*key {
					t.Fatalf("key %d is wrong in owner %d", key, i)
				}
			}
		}
	})
}

func TestRestoreRefusesASectionOfTheWrongLength(t *testing.T) {
	for size, want := range map[int]error{15: wire.ErrShort, 17: wire.ErrTrailing} {
		sections := []checkpoint.Section{{Count: 1, Data: make([]byte, size)}}
		if err := encodedSpec.Restore(streamOf(sections), []*Keyed[uint64, uint64]{newKeyed(t, encodedSpec)}, func([]byte) int { return 0 }); !errors.Is(err, want) {
			t.Errorf("%d bytes: error %v", size, err)
		}
	}
}
