package timed

import (
	"context"
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/e2e/timed/versions/bare"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/timed/versions/first"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/timed/versions/grown"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/timed/versions/lagged"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/timed/versions/retimed"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// versions has what the versions of the job share. Their bolt count counts the events of
// each key, and gives the key "timed" a timer for a minute later.
type versions struct {
	*job
	topic *topic
}

func (v versions) first() *topo.Topology   { return first.NewJob(firstApp{v}) }
func (v versions) grown() *topo.Topology   { return grown.NewJob(grownApp{v}) }
func (v versions) lagged() *topo.Topology  { return lagged.NewJob(laggedApp{v}) }
func (v versions) bare() *topo.Topology    { return bare.NewJob(bareApp{v}) }
func (v versions) retimed() *topo.Topology { return retimed.NewJob(retimedApp{v}) }

// A counter is the bolt count, for a version's type of Copy.
type counter[C any] struct {
	*job
	seen *topo.Keyed[string, int64]
	due  *topo.Timer[string]
	view func(C) Event
}

func (c counter[C]) OnCopy(_ context.Context, tuple C) error {
	e, seen := c.view(tuple), c.seen.Current()
	*seen++
	c.handled.add("%s@%s #%d", e.Key, show(e.At), *seen)
	if e.Key == "timed" {
		c.due.Set(e.At.Add(time.Minute))
	}
	return nil
}

func (c counter[C]) FireDue(_ context.Context, key string, at time.Time) error {
	c.handled.note("due", key, at)
	return nil
}

// dropped is the key of events that relay does not pass on. They move the watermark, and leave no held tuple.
const dropped = "dropped"

func forward[C any](key string, out *topo.Emitter[C], tuple C) error {
	if key != dropped {
		out.Emit(tuple)
	}
	return nil
}

type firstApp struct{ versions }

func (a firstApp) NewEvents(t *first.EventsTask) (topo.Spout, error) {
	return a.topic.read(t.Task, func(e Event) { t.Out.Event.Emit(first.Event(e)) })
}

func (firstApp) NewRelay(t *first.RelayTask) (first.RelayBolt, error) {
	return first.RelayFunc(func(_ context.Context, e first.Event) error { return forward(e.Key, t.Out.Copy, first.Copy(e)) }), nil
}

func (a firstApp) NewCount(t *first.CountTask) (first.CountBolt, error) {
	return counter[first.Copy]{a.job, t.State.Seen, t.Timers.Due, func(c first.Copy) Event { return Event(c) }}, nil
}

func (firstApp) NewAudit(*first.AuditTask) (first.AuditBolt, error) {
	return first.AuditFunc(func(context.Context, first.Event) error { return nil }), nil
}

type grownApp struct{ versions }

func (a grownApp) NewEvents(t *grown.EventsTask) (topo.Spout, error) {
	return a.topic.read(t.Task, func(e Event) { t.Out.Event.Emit(grown.Event(e)) })
}

func (grownApp) NewRelay(t *grown.RelayTask) (grown.RelayBolt, error) {
	return grown.RelayFunc(func(_ context.Context, e grown.Event) error {
		return forward(e.Key, t.Out.Copy, grown.Copy{Key: e.Key, At: e.At, Note: "+"})
	}), nil
}

func (a grownApp) NewCount(t *grown.CountTask) (grown.CountBolt, error) {
	return counter[grown.Copy]{a.job, t.State.Seen, t.Timers.Due, func(c grown.Copy) Event { return Event{Key: c.Key + c.Note, At: c.At} }}, nil
}

type laggedApp struct{ versions }

func (a laggedApp) NewEvents(t *lagged.EventsTask) (topo.Spout, error) {
	return a.topic.read(t.Task, func(e Event) { t.Out.Event.Emit(lagged.Event(e)) })
}

func (laggedApp) NewRelay(t *lagged.RelayTask) (lagged.RelayBolt, error) {
	return lagged.RelayFunc(func(_ context.Context, e lagged.Event) error { return forward(e.Key, t.Out.Copy, lagged.Copy(e)) }), nil
}

func (a laggedApp) NewCount(t *lagged.CountTask) (lagged.CountBolt, error) {
	return counter[lagged.Copy]{a.job, t.State.Seen, t.Timers.Due, func(c lagged.Copy) Event { return Event(c) }}, nil
}

type bareApp struct{ versions }

func (a bareApp) NewEvents(t *bare.EventsTask) (topo.Spout, error) {
	return a.topic.read(t.Task, func(e Event) { t.Out.Event.Emit(bare.Event(e)) })
}

func (bareApp) NewRelay(t *bare.RelayTask) (bare.RelayBolt, error) {
	return bare.RelayFunc(func(_ context.Context, e bare.Event) error { return forward(e.Key, t.Out.Copy, bare.Copy(e)) }), nil
}

func (a bareApp) NewCount(t *bare.CountTask) (bare.CountBolt, error) {
	return counter[bare.Copy]{a.job, t.State.Seen, nil, func(c bare.Copy) Event { return Event(c) }}, nil
}

type retimedApp struct{ versions }

func (a retimedApp) NewEvents(t *retimed.EventsTask) (topo.Spout, error) {
	return a.topic.read(t.Task, func(e Event) { t.Out.Copy.Emit(retimed.Copy{Key: e.Key, Sent: e.At}) })
}

func (a retimedApp) NewCount(t *retimed.CountTask) (retimed.CountBolt, error) {
	return counter[retimed.Copy]{a.job, t.State.Seen, t.Timers.Due, func(c retimed.Copy) Event { return Event{Key: c.Key, At: c.Sent} }}, nil
}
