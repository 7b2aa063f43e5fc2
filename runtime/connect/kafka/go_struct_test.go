package kafka

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topoc-dev/topoc/runtime/internal/e2e/till"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func TestAGoStructIsWrittenAndReadBack(t *testing.T) {
	type sale = till.Sale
	for name, c := range map[string]struct {
		sink  func(*topo.Task, []kgo.Opt, string, ...SinkOption[sale]) (*Sink[sale], error)
		spout func(*topo.Task, *topo.Emitter[sale], []kgo.Opt, []string, ...Option) (topo.Spout, error)
		want  []sale
	}{
		"JSON":   {NewJSONSink[sale], JSON[sale], till.AfterJSON()},
		"binary": {NewBinarySink[sale], Binary[sale], till.Samples()},
	} {
		o := newOutlet(t, 1)
		o.must(till.Write(t.Context(), func(t *topo.Task) (till.Sink, error) { return c.sink(t, o.client, o.topic) }))
		got, err := till.Read(t.Context(), func(t *till.SalesTask) (topo.Spout, error) {
			return c.spout(t.Task, t.Out.Sale, o.client, []string{o.topic}, UntilEnd())
		})
		if diff := till.Diff(c.want, got); diff != "" || err != nil {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}
