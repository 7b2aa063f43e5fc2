package topoimpl_test

import (
	"context"
	"testing"

	"github.com/topoc-dev/topoc/runtime/topo"
	"github.com/topoc-dev/topoc/runtime/topoimpl"
)

type audit struct{ Author string }

type entry struct {
	ID int64 `json:"id"`
	audit
}

func TestAChangedGoTypeKeepsATopologyFromStarting(t *testing.T) {
	type fields = []topoimpl.GoPart
	id, author := topoimpl.GoPart{Name: "ID", Tag: `json:"id"`}, fields{{Name: "Author"}}
	embedded := topoimpl.GoPart{Name: "audit", Parts: author}
	spout := topoimpl.Spout{Name: "src", New: func(*topo.Task) (topo.Spout, error) {
		return topo.SpoutFunc(func(context.Context) error { return topo.ErrDone }), nil
	}}
	for _, c := range []struct {
		check topoimpl.Declaration
		want  string
	}{
		{topoimpl.GoParts[entry](fields{id, embedded}), ""},
		{topoimpl.GoParts[entry](fields{id}), "the Go type topoimpl_test.entry has gained or lost a field"},
		{topoimpl.GoParts[entry](fields{{Name: "ID"}, embedded}), "the field ID of the Go type topoimpl_test.entry has changed"},
		{topoimpl.GoParts[entry](fields{id, {Name: "audit", Parts: fields{}}}), "the Go type topoimpl_test.audit has gained or lost a field"},
		{topoimpl.GoParts[map[int][]audit](fields{{IsFlat: true}, {Parts: fields{{Parts: author}}}}), ""},
		{topoimpl.GoParts[map[int][]audit](fields{{}, {IsFlat: true}}), "the Go type []topoimpl_test.audit has gained a pointer"},
		{topoimpl.FlatType[[2]entry](), ""},
		{topoimpl.FlatType[[2]struct{ P *int }](), "the Go type [2]struct { P *int } has gained a pointer"},
	} {
		got := ""
		if err := topoimpl.NewTopology("t", spout, c.check, topoimpl.FlatType[int]()).Run(t.Context()); err != nil {
			got = err.Error()
		}
		if c.want != "" {
			c.want = "topology t: " + c.want + " since the topology's code was generated; run go generate"
		}
		if got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
