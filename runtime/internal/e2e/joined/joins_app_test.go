package joined

import (
	"context"
	"errors"
	"time"

	"github.com/topoc-dev/topoc/runtime/topo"
)

const lag = 10 // seconds

func ask(id int64, key string, seconds int) event   { return event{"ask", key, id, at(seconds)} }
func reply(id int64, key string, seconds int) event { return event{"reply", key, id, at(seconds)} }

// watermark returns an event that moves the watermark to a time.
func watermark(to time.Time) event { return event{kind: "pulse", at: to.Add(lag * time.Second)} }

func (j *job) joins() *topo.Topology { return NewJoins(joinsApp{j}) }

type joinsApp struct{ *job }

func (a joinsApp) NewEvents(t *EventsTask) (topo.Spout, error) {
	return a.spout(func(e event) {
		switch e.kind {
		case "ask":
			t.Out.Ask.Emit(Ask{ID: e.id, Key: e.key, At: e.at})
		case "reply":
			t.Out.Reply.Emit(Reply{ID: e.id, To: e.key, At: e.at})
		default:
			t.Out.Pulse.Emit(Pulse{At: e.at})
		}
	})
}

func (joinsApp) NewCheck(*CheckTask) (CheckBolt, error) {
	return CheckFunc(func(context.Context, Ask) error { return errors.New("rejected") }), nil
}

func (a joinsApp) NewReport(t *ReportTask) (ReportBolt, error) { return reporter{a.job, t}, nil }

// A reporter notes results as in "inner 1+2@5s". The id 0 stands for nil.
type reporter struct {
	job  *job
	task *ReportTask
}

func (r reporter) pair(join string, a *Ask, b *Reply) error {
	var ids [2]int64
	if a != nil {
		ids[0] = a.ID
	}
	if b != nil {
		ids[1] = b.ID
	}
	return r.job.note("%s %d+%d@%s", join, ids[0], ids[1], show(r.task.EventTime()))
}

func (r reporter) OnInner(_ context.Context, p Inner) error { return r.pair("inner", &p.Ask, &p.Reply) }
func (r reporter) OnLater(_ context.Context, p Later) error { return r.pair("later", p.Ask, p.Reply) }
func (r reporter) OnEver(_ context.Context, p Ever) error   { return r.pair("ever", p.Ask, p.Reply) }
func (r reporter) OnBoxed(_ context.Context, p Boxed) error { return r.pair("boxed", p.Ask, p.Reply) }
func (r reporter) OnDaily(_ context.Context, p Daily) error { return r.pair("daily", &p.Ask, p.Reply) }
func (reporter) OnPulse(context.Context, Pulse) error       { return nil }

func (r reporter) OnEarlier(_ context.Context, p Earlier) error {
	return r.pair("earlier", &p.Ask, p.Reply)
}

func (r reporter) OnSelf(_ context.Context, p Self) error {
	return r.pair("self", &p.One, &Reply{ID: p.Other.ID})
}

func (r reporter) OnRejected(_ context.Context, p Rejected) error {
	return r.pair("rejected", &p.Ask, p.Reply)
}
