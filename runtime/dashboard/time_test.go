package dashboard_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/topoc-dev/topoc/runtime/dashboard"
	"github.com/topoc-dev/topoc/runtime/dashboard/internal/analysis"
	"github.com/topoc-dev/topoc/runtime/stats"
	"github.com/topoc-dev/topoc/runtime/topo"
	"github.com/topoc-dev/topoc/runtime/topoimpl"
)

// meters has two tasks that emit the time to an ordered input. The second falls silent at once.
func meters(idle time.Duration) *topo.Topology {
	type handler = func(context.Context, time.Time) error
	readings := topoimpl.Stream[time.Time]{
		Name:   "Reading",
		Append: func(at time.Time, b []byte) ([]byte, error) { return appendNumber(uint64(at.UnixNano()), b) },
		Decode: func(at *time.Time, d *topoimpl.Decoder) { *at = time.Unix(0, int64(d.Uint64())) },
		Time:   func(at *time.Time) *time.Time { return at },
	}
	return topoimpl.NewTopology("meters",
		topoimpl.Spout{
			Name: "src", Parallelism: 2, Outputs: []topoimpl.Output{readings}, Watermark: topoimpl.Watermark{Lag: time.Second, Idle: idle},
			New: func(t *topo.Task) (topo.Spout, error) {
				out, emitted := topoimpl.Emitter[time.Time](t, "Reading"), false
				return topo.SpoutFunc(func(context.Context) error {
					if emitted && t.Index() == 1 {
						return topo.ErrIdle
					}
					time.Sleep(50 * time.Millisecond)
					out.Emit(time.Now())
					emitted = true
					return nil
				}), nil
			},
		},
		topoimpl.Bolt[*handler]{
			Name: "sink", Parallelism: 1,
			New: func(*topo.Task) (*handler, error) {
				return new(func(context.Context, time.Time) error { return nil }), nil
			},
			Inputs: []topoimpl.Input[*handler]{topoimpl.Subscription[*handler, time.Time]{
				Stream: readings, From: []string{"src"}, By: topoimpl.Global[time.Time](), Handler: func(h *handler) handler { return *h },
				Ordered: topoimpl.Order[time.Time]{Name: "Reading", Compare: func(a, b *time.Time) int { return a.Compare(*b) }},
			}},
		})
}

func TestASilentTaskIsFoundUnlessItIsIdle(t *testing.T) {
	loggedURLs(t)
	for idle, want := range map[time.Duration]string{0: "Task 3 has been silent for 1m10s", time.Minute: ""} {
		synctest.Test(t, func(t *testing.T) {
			var m topo.Monitor
			start(t, meters(idle), topo.Watch(&m), topo.SimulateWorkers(2))
			time.Sleep(70 * time.Second)
			var report analysis.Report
			noError(t, json.NewDecoder(get(dashboard.Handler(&m), "/stats.json").Body).Decode(&report))
			var got string
			for _, f := range report.Findings {
				got, _, _ = strings.Cut(f.Text, ",")
			}
			if held := report.Job.Components[0].Tasks[0].Held; got != want || (held > 1000) != (idle == 0) {
				t.Errorf("with idle %v: %d tuples held, and the finding %q, want %q", idle, held, got, want)
			}
		})
	}
}

// heldBack is a reading of a job whose event time waits for one split.
func heldBack(split string) stats.Job {
	now := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	stuck := now.Add(-150 * time.Second)
	return stats.Job{
		Topology: "t", State: stats.Running, Started: now.Add(-time.Hour), Time: now,
		Components: []stats.Component{
			{Name: "lines", Spout: true, Tasks: []stats.Task{{ID: 1, Waiting: true}, {ID: 2}, {ID: 3}}},
			{Name: "parse", FusedTo: "lines", Tasks: []stats.Task{
				{ID: 4, Out: 900, Late: 100, Timed: true, Watermark: now.Add(2 * time.Second), Slowest: stats.SlowestSplit{Known: true}},
				{ID: 5, Timed: true, Watermark: stuck, Slowest: stats.SlowestSplit{Known: true, ID: split, CaughtUp: true, Silent: 145 * time.Second}},
				{ID: 6, Timed: true, WatermarkFinal: true},
			}},
			{Name: "watch", Tasks: []stats.Task{{ID: 7, Timed: true, Watermark: stuck, Held: 1200, Timers: 34}, {ID: 8, Timed: true}}},
			{Name: "yield", Operator: "window", Tasks: []stats.Task{{ID: 9, Timed: true, Watermark: stuck, Windows: 56}}},
		},
		Edges: []stats.Edge{
			{From: "lines", To: "parse", Stream: "Line", Grouping: "none", Tuples: make([]uint64, 3)},
			{From: "parse", To: "watch", Stream: "Order", Grouping: "fields(id)", Timed: true, Tuples: make([]uint64, 2)},
			{From: "parse", To: "yield", Stream: "Order", Grouping: "global", Timed: true, Tuples: make([]uint64, 1)},
		},
		Workers: []stats.Worker{{Host: "first", Time: now}},
	}
}

func TestMetricsOfEventTime(t *testing.T) {
	body := get(dashboard.NewHandler(func() stats.Job { return heldBack("a.log") }), "/metrics").Body.String()
	body = strings.ReplaceAll(body, `,topology="t",worker="0"`, "")
	for text, present := range map[string]bool{
		`topoc_task_watermark_time_seconds{component="watch",task="7"} 1.89349905e+09`: true,
		`topoc_task_watermark_delay_seconds{component="watch",task="7"} 150`:           true,
		`topoc_task_watermark_delay_seconds{component="parse",task="4"} -2`:            true,
		`topoc_task_watermark_time_seconds{component="parse",task="6"} +Inf`:           true,
		`topoc_task_watermark_delay_seconds{component="parse",task="6"}`:               false,
		`_seconds{component="watch",task="8"}`:                                         false,
		`topoc_task_late_tuples_total{component="parse",task="4"} 100`:                 true,
		`topoc_task_held_tuples{component="watch",task="7"} 1200`:                      true,
		`topoc_task_pending_timers{component="watch",task="7"} 34`:                     true,
		`topoc_task_open_windows{component="yield",task="9"} 56`:                       true,
		`topoc_task_open_windows{component="watch"`:                                    false,
		`topoc_task_waiting{component="lines",task="1"} 1`:                             true,
		`topoc_task_held_tuples{component="lines"`:                                     false,
	} {
		if strings.Contains(body, text) != present {
			t.Errorf("want %q to be there: %v", text, present)
		}
	}
}
