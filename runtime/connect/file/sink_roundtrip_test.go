package file

import (
	"context"
	"math"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/topoc-dev/topoc/runtime/topo"
	"github.com/topoc-dev/topoc/runtime/topoimpl"
)

type keptRow struct {
	Text  string            `json:"text"`
	Ratio float64           `json:"ratio"`
	Took  time.Duration     `json:"took"`
	Tags  map[bool][]string `json:"tags"`
}

func TestSpoutsReadWhatSinksWrite(t *testing.T) {
	var want []keptRow
	for _, text := range []string{"", " a ", "=1", "'=1", "-1", "a,\"b\";\tc", "a\nb", "a\r\nb\r\n", "a\rb\r", "\ufeffa", "text"} {
		want = append(want, keptRow{text, math.Inf(-1), -time.Second, map[bool][]string{true: {text}}})
	}
	for name, format := range map[string]struct {
		sink  func(*topo.Task, string, ...SinkOption) (*Sink[keptRow], error)
		spout func(*topo.Task, *topo.Emitter[keptRow], []string, ...Option) (topo.Spout, error)
	}{
		"CSV":        {NewCSVSink[keptRow], CSV[keptRow]},
		"JSON Lines": {NewJSONLinesSink[keptRow], JSONLines[keptRow]},
	} {
		onSinkSite(t, name, func(s sinkSite) {
			s.must(s.run(sinkJob{count: int64(len(want)), bolt: func(t *topo.Task) (numberHandler, error) {
				sink, err := format.sink(t, s.path)
				return func(ctx context.Context, n numbered) error { return sink.Write(ctx, want[n.N]) }, err
			}}))

			type collector struct{}
			var got []keptRow
			stream := topoimpl.Stream[keptRow]{Name: "Row"}
			s.must(topoimpl.NewTopology("back",
				topoimpl.Spout{Name: "rows", Parallelism: 1, Outputs: []topoimpl.Output{stream}, New: func(t *topo.Task) (topo.Spout, error) {
					return format.spout(t, topoimpl.Emitter[keptRow](t, "Row"), []string{s.path})
				}},
				topoimpl.Bolt[*collector]{
					Name: "collect", Parallelism: 1,
					Inputs: []topoimpl.Input[*collector]{topoimpl.Subscription[*collector, keptRow]{
						Stream: stream, From: []string{"rows"}, By: topoimpl.Fused[keptRow](),
						Handler: func(*collector) func(context.Context, keptRow) error {
							return func(_ context.Context, row keptRow) error {
								got = append(got, row)
								return nil
							}
						},
					}},
					New: func(*topo.Task) (*collector, error) { return &collector{}, nil },
				}).Run(s.Context()))
			if diff := cmp.Diff(want, got); diff != "" {
				s.Error(diff)
			}
		})
	}
}
