package workload

import (
	"math"
	"net/netip"
	"net/url"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"
)

// A random is a stream of numbers that costs nothing to seed.
type random uint64

func (r *random) next() uint64 {
	*r = random(mix(uint64(*r), 1))
	return uint64(*r)
}

func (r *random) below(n int) int { return int(r.next() % uint64(n)) }

func (r *random) oneIn(n int) bool { return r.below(n) == 0 }

// commonValues is the number of values that half of all fields share, so that keys repeat.
const commonValues = 24

// fillTuple is fill for the struct of a stream.
func fillTuple(v reflect.Value, seed uint64) {
	r := random(seed)
	for i := range v.NumField() {
		own := random(r.next())
		if r.oneIn(2) {
			own = random(r.below(commonValues))
		}
		own.fillField(v, i)
	}
}

// fill sets v, of any type that a field can have, to the value that a seed gives.
func fill(v reflect.Value, seed uint64) {
	r := random(seed)
	r.fill(v)
}

var (
	oddFloats = []float64{0, math.Copysign(0, -1), math.NaN(), -math.NaN(), math.Inf(1), math.Inf(-1)}
	zones     = []*time.Location{time.UTC, time.FixedZone("", 19800), time.FixedZone("", -28800)}
	// longText is enough to end a batch by its bytes.
	longText = strings.Repeat("\xff\x00é", 150_000)
)

func (r *random) fill(v reflect.Value) {
	if r.fillOpaque(v) {
		return
	}
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		v.SetBool(r.oneIn(2))
	case v.CanInt():
		v.SetInt(int64(r.next()) >> r.below(64))
	case v.CanUint():
		v.SetUint(r.next() >> r.below(64))
	case v.CanFloat() && r.oneIn(4):
		v.SetFloat(oddFloats[r.below(len(oddFloats))])
	case v.CanFloat():
		v.SetFloat(float64(int64(r.next())) / 1e9)
	case kind == reflect.String:
		v.SetString(r.text())
	case kind == reflect.Struct:
		for i := range v.NumField() {
			r.fillField(v, i)
		}
	case kind == reflect.Array:
		for i := range v.Len() {
			r.fill(v.Index(i))
		}
	case r.oneIn(6):
		v.SetZero()
	default:
		r.fillReference(v)
	}
}

// fillField also sets a field that does not travel, which then must arrive as zero.
func (r *random) fillField(owner reflect.Value, i int) {
	switch field := owner.Field(i); {
	case !travels(owner, i) && !field.CanSet():
	case field.Kind() == reflect.Interface:
		field.Set(reflect.ValueOf(r.word()))
	default:
		r.fill(field)
	}
}

func (r *random) fillReference(v reflect.Value) {
	switch t := v.Type(); t.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(t.Elem()))
		r.fill(v.Elem())
	case reflect.Slice:
		if t.Elem().Kind() == reflect.Uint8 {
			v.SetBytes([]byte(r.text()))
			return
		}
		n := r.below(3)
		v.Set(reflect.MakeSlice(t, n, n))
		for i := range n {
			r.fill(v.Index(i))
		}
	case reflect.Map:
		v.Set(reflect.MakeMap(t))
		for range r.below(3) {
			key, elem := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
			r.fill(key)
			r.fill(elem)
			v.SetMapIndex(key, elem)
		}
	default:
		panic("no field has the type " + t.String())
	}
}

// fillOpaque fills a time or a custom type, and returns false for any other.
func (r *random) fillOpaque(v reflect.Value) bool {
	if !v.CanInterface() {
		return false // an embedded struct that is not exported
	}
	switch p := v.Addr().Interface().(type) {
	case *time.Time:
		*p = time.Time{}
		if !r.oneIn(8) {
			// The instants are few enough for one to come in two zones.
			*p = time.Unix(int64(r.below(200)-50)*1e8, int64(r.below(2))*999_999_999).In(zones[r.below(len(zones))])
		}
	case *netip.Addr:
		*p = netip.AddrFrom4([4]byte{192, 0, 2, byte(r.next())})
	case *url.URL:
		*p = url.URL{Scheme: "https", Host: "example.com", Path: "/" + r.word()}
	case *decimal.Decimal:
		*p = decimal.Decimal{}
		if !r.oneIn(8) {
			// Some are equal, as 1.5 and 1.50 are, and some need more than a word.
			*p = decimal.New([]int64{0, 15, 150, -15, int64(r.next())}[r.below(5)], int32(-r.below(3)))
			if r.oneIn(8) {
				*p = p.Mul(*p)
			}
		}
	case *Blob:
		p.data = []byte(r.text())
	case *Words:
		*p = Words{r.word(), r.word()}[:r.below(3)]
	default:
		return false
	}
	return true
}

func (r *random) word() string { return strconv.FormatUint(r.next()>>r.below(64), 36) }

func (r *random) text() string {
	switch {
	case r.oneIn(8):
		return ""
	case r.oneIn(8192):
		return longText
	case r.oneIn(32):
		return longText[:r.below(2000)]
	}
	return r.word()
}

// An immutable is a slice that a source may declare so.
type immutable interface{ Immutable() }

// spoil overwrites all the memory that v refers to, which shows if anybody shares it.
func spoil(v reflect.Value) {
	switch v.Kind() {
	case reflect.Array:
		for i := range v.Len() {
			spoil(v.Index(i))
		}
	case reflect.Pointer:
		if !v.IsNil() {
			spoil(v.Elem())
			v.Elem().SetZero()
		}
	case reflect.Slice:
		if v.Type().Implements(reflect.TypeFor[immutable]()) {
			return
		}
		if v.Type().Elem().Kind() != reflect.Uint8 {
			for i := range v.Len() {
				spoil(v.Index(i))
			}
		}
		v.Clear()
	case reflect.Map:
		for _, elem := range v.Seq2() {
			spoil(elem)
		}
		v.Clear()
	case reflect.Struct:
		if v.Type() == reflect.TypeFor[Blob]() {
			clear(v.Field(0).Bytes())
		}
		for i := range v.NumField() {
			if field := v.Field(i); field.CanInterface() || v.Type().Field(i).Anonymous {
				spoil(field)
			}
		}
	}
}
