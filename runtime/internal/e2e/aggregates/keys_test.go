package aggregates

import (
	"bytes"
	"context"
	"encoding"
	"errors"
	"math"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/topo"
	"github.com/topoc-dev/topoc/runtime/topoimpl"
	"github.com/topoc-dev/topoc/runtime/topotest"
)

var (
	longText = strings.Repeat("x", 200)
	otherNaN = math.Copysign(nan, -1)
	home     = netip.MustParseAddr("192.0.2.1")

	// Each field of plain is the same key as that of odd, in the form that a result has it.
	plain = [2]Keys{
		{Seen: noon, Note: new("")},
		{
			Ok: true, Color: ColorBlue, F32: float32(math.Float64frombits(topoimpl.FloatWord(nan))), X: -1.5, Seen: noon.AddDate(900, 0, 0), Raw: []byte("raw"),
			Spot: Spot{2, "end"}, Spots: []Spot{{0, longText}, {1, ""}}, Addr: home, Label: new(label(topoimpl.NilKey)),
		},
	}
	odd = [2]Keys{
		{F32: float32(minusZero), X: minusZero, Seen: noon.In(east), Raw: []byte{}, Spot: Spot{X: minusZero}, Spots: []Spot{}, Note: new("")},
		{
			Ok: true, Color: ColorBlue, F32: float32(otherNaN), X: -1.5, Seen: noon.AddDate(900, 0, 0).In(east), Raw: []byte("raw"),
			Spot: Spot{2, "end"}, Spots: []Spot{{minusZero, longText}, {1, ""}}, Addr: home, Label: new(label(topoimpl.NilKey)),
		},
	}
)

// perKey is enough tuples for a sender to start combining.
const perKey = 60

// keysInput has both keys in both forms at noon, and the first again a second later.
func keysInput() []Keys {
	var input []Keys
	for i := range 2 * perKey {
		k := [][2]Keys{odd, plain}[i/2%2][i%2]
		if k.ID, k.At = int64(i), noon; i == 0 {
			k.At = noon.Add(time.Second)
		}
		input = append(input, k)
	}
	return input
}

// same compares tuples by their encodings, in any order.
func same[T encoding.BinaryMarshaler](t *testing.T, got []T, want ...T) {
	t.Helper()
	encodings := func(tuples []T) (all [][]byte) {
		for _, tuple := range tuples {
			all = append(all, must(tuple.MarshalBinary()))
		}
		slices.SortFunc(all, bytes.Compare)
		return all
	}
	if !slices.EqualFunc(encodings(got), encodings(want), bytes.Equal) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

// keyResults runs the topology grouped.
type keyResults struct {
	source[Keys]
	floats   []ByFloat
	scalars  []ByScalars
	bytes    []ByBytes
	spots    []BySpot
	all      []ByAll
	nothings []ByNothing
	variety  []Variety
	twins    []Twins
}

func (r *keyResults) NewKeys(t *KeysTask) (topo.Spout, error) { return r.spout(t.Out.Keys), nil }
func (r *keyResults) NewKeep(*KeepTask) (KeepBolt, error)     { return r, nil }

func (r *keyResults) OnByFloat(_ context.Context, t ByFloat) error     { return keep(&r.floats, t) }
func (r *keyResults) OnByScalars(_ context.Context, t ByScalars) error { return keep(&r.scalars, t) }
func (r *keyResults) OnByBytes(_ context.Context, t ByBytes) error     { return keep(&r.bytes, t) }
func (r *keyResults) OnBySpot(_ context.Context, t BySpot) error       { return keep(&r.spots, t) }
func (r *keyResults) OnByAll(_ context.Context, t ByAll) error         { return keep(&r.all, t) }
func (r *keyResults) OnByNothing(_ context.Context, t ByNothing) error { return keep(&r.nothings, t) }
func (r *keyResults) OnVariety(_ context.Context, t Variety) error     { return keep(&r.variety, t) }
func (r *keyResults) OnTwins(_ context.Context, t Twins) error         { return keep(&r.twins, t) }

func keyTasks(n int) (options []topo.Option) {
	for _, name := range strings.Fields("by_float by_scalars by_bytes by_spot by_all by_nothing twins") {
		options = append(options, topo.Parallelism(name, n))
	}
	return options
}

// check is for the results of keysInput.
func (r *keyResults) check(t *testing.T) {
	t.Helper()
	end, a, b := noon.Add(time.Minute), plain[0], plain[1]
	same(t, r.floats, ByFloat{a.F32, noon, end, perKey}, ByFloat{b.F32, noon, end, perKey})
	same(t, r.bytes, ByBytes{a.Raw, noon, end, perKey}, ByBytes{b.Raw, noon, end, perKey})
	same(t, r.spots, BySpot{a.Spot, noon, end.Add(time.Second), perKey}, BySpot{b.Spot, noon, end, perKey})
	scalars := func(k Keys) ByScalars { return ByScalars{k.Ok, k.Color, k.X, k.Seen, k.None, noon, end, perKey} }
	same(t, r.scalars, scalars(a), scalars(b))
	all := func(k Keys) ByAll {
		return ByAll{k.Ok, k.Color, k.F32, k.Seen, k.Raw, k.Spots, k.Note, k.Addr, k.Label, noon, end, perKey}
	}
	same(t, r.all, all(a), all(b))
	same(t, r.nothings, ByNothing{Start: noon, End: end})
	variety := func(start time.Time) Variety {
		return Variety{
			Start: start, End: start.Add(2 * time.Minute),
			Colors: 2, Floats: 2, Times: 2, Raws: 2, Nothing: 1, Spots: 2, Notes: 1, Addrs: 2, Labels: 2, Pairs: 1, Packed: 1,
		}
	}
	same(t, r.variety, variety(noon.Add(-time.Minute)), variety(noon))

	var twins []Twins
	input := keysInput()
	for i, k := range input {
		if twins = append(twins, Twins{One: k}); i > 0 && i%2 == 0 {
			twins[i].Other = &input[0]
		}
	}
	same(t, r.twins, twins...)
}

func TestKeysAreEqualWhenTheirEncodingsAre(t *testing.T) {
	topotest.EachMode(t, func(t *testing.T, mode topo.Option) {
		var r keyResults
		if err := r.run(t, NewGrouped(&r), keysInput(), append(keyTasks(3), mode)...); err != nil {
			t.Fatal(err)
		}
		r.check(t)
	})
}

func TestAKeyThatCannotBeSerializedEndsTheRun(t *testing.T) {
	var r keyResults
	if err := r.run(t, NewGrouped(&r), []Keys{{Label: new(label("bad")), At: noon}}); !errors.Is(err, errBadLabel) {
		t.Errorf("got %v", err)
	}
}
