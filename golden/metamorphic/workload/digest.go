package workload

import (
	"math"
	"net/netip"
	"net/url"
	"reflect"
	"strings"
	"time"

	"github.com/shopspring/decimal"
	"github.com/zeebo/xxh3"
)

// mix hashes two words, with the finalizer of SplitMix64.
func mix(a, b uint64) uint64 {
	x := a*0x9e3779b97f4a7c15 + b + 0x632be59bd9b4e019
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

func hashString(s string) uint64 { return xxh3.HashString(s) }

// A digester hashes values by reflection, so that it shares no mistake with
// the generated serializers.
type digester struct {
	sum uint64
	// asKey ignores what keys do: zones, the sign of zero, the bits of NaN, and nil against empty.
	asKey bool
	// stowaway is set by a field that does not travel and is not zero. The sum has no such field.
	stowaway bool
}

// digestOf tells apart all values that the wire format does.
func digestOf(v reflect.Value) uint64 {
	var d digester
	d.value(v)
	return d.sum
}

// keyOf returns the digest of a key of keyed state.
func keyOf(key reflect.Value) uint64 {
	d := digester{asKey: true}
	d.value(key)
	return d.sum
}

// keyOfTuple equals keyOf for the tuple's key, since a struct counts as its fields.
func keyOfTuple(tuple reflect.Value, key [][]int) uint64 {
	d := digester{asKey: true}
	for _, index := range key {
		d.value(tuple.FieldByIndex(index))
	}
	return d.sum
}

func (d *digester) word(w uint64) { d.sum = mix(d.sum, w) }

func (d *digester) flag(set bool) {
	if set {
		d.word(1)
	} else {
		d.word(0)
	}
}

func (d *digester) value(v reflect.Value) {
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		d.flag(v.Bool())
	case v.CanInt():
		d.word(uint64(v.Int()))
	case v.CanUint():
		d.word(v.Uint())
	case v.CanFloat():
		d.float(v.Float())
	case kind == reflect.String:
		d.word(hashString(v.String()))
	case kind == reflect.Pointer:
		if d.flag(v.IsNil()); !v.IsNil() {
			d.value(v.Elem())
		}
	case kind == reflect.Struct:
		d.structure(v)
	case kind == reflect.Array:
		for i := range v.Len() {
			d.value(v.Index(i))
		}
	case kind == reflect.Slice:
		d.list(v)
	default:
		d.flag(v.IsNil())
		var entries uint64
		for key, elem := range v.Seq2() {
			entries += mix(digestOf(key), digestOf(elem))
		}
		d.word(entries)
	}
}

func (d *digester) float(f float64) {
	switch {
	case d.asKey && f == 0:
		f = 0
	case d.asKey && math.IsNaN(f):
		f = math.NaN()
	}
	d.word(math.Float64bits(f))
}

func (d *digester) list(v reflect.Value) {
	if v.Type() == reflect.TypeFor[Words]() {
		d.word(hashString(strings.Join(v.Interface().(Words), " ")))
		return
	}
	d.flag(v.IsNil() && !d.asKey)
	if v.Type().Elem().Kind() == reflect.Uint8 {
		d.word(xxh3.Hash(v.Bytes()))
		return
	}
	d.word(uint64(v.Len()))
	for i := range v.Len() {
		d.value(v.Index(i))
	}
}

func (d *digester) structure(v reflect.Value) {
	switch v.Type() {
	case reflect.TypeFor[time.Time]():
		t, _ := reflect.TypeAssert[time.Time](v)
		d.word(mix(uint64(t.Unix()), uint64(t.Nanosecond())))
		if _, offset := t.Zone(); !d.asKey {
			d.word(uint64(offset))
		}
	case reflect.TypeFor[netip.Addr]():
		addr, _ := reflect.TypeAssert[netip.Addr](v)
		d.word(xxh3.Hash(addr.AsSlice()))
	case reflect.TypeFor[url.URL]():
		u, _ := reflect.TypeAssert[url.URL](v)
		d.word(hashString(u.String()))
	case reflect.TypeFor[decimal.Decimal]():
		n, _ := reflect.TypeAssert[decimal.Decimal](v)
		d.word(mix(xxh3.Hash(n.Coefficient().Bytes()), mix(uint64(n.Sign()), uint64(n.Exponent()))))
	case reflect.TypeFor[Blob]():
		d.word(xxh3.Hash(v.Field(0).Bytes()))
	default:
		for i := range v.NumField() {
			if travels(v, i) {
				d.value(v.Field(i))
			} else if !v.Field(i).IsZero() {
				d.stowaway = true
			}
		}
	}
}
