package timed

import (
	"context"
	"time"

	"github.com/topoc-dev/topoc/runtime/connect/file"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// sources implements the topology of that name. Any field but the job may be left out.
type sources struct {
	*job
	plain, idling, strict, lenient, lines input
	// files are read by strict, in place of its input.
	files []string
	// parse replaces the bolt that turns a line into an event.
	parse func(t *ParseTask) ParseFunc
	// watch replaces the note of each event in the journal.
	watch func(t *WatchTask, e Event)
	// timeout, if any, is how long after a key's last event its timer is due.
	timeout       time.Duration
	queued, fused func(Event)
}

func (s sources) NewPlain(t *PlainTask) (topo.Spout, error) {
	return s.plain.open(t.Task, emitTo(t.Out.Event))
}

func (s sources) NewIdling(t *IdlingTask) (topo.Spout, error) {
	return s.idling.open(t.Task, emitTo(t.Out.Event))
}

func (s sources) NewStrict(t *StrictTask) (topo.Spout, error) {
	if s.files != nil {
		return file.CSV(t.Task, t.Out.Event, s.files)
	}
	return s.strict.open(t.Task, emitTo(t.Out.Event))
}

func (s sources) NewLenient(t *LenientTask) (topo.Spout, error) {
	return s.lenient.open(t.Task, emitTo(t.Out.Event))
}

func (s sources) NewLines(t *LinesTask) (topo.Spout, error) {
	return s.lines.open(t.Task, func(e Event) { t.Out.Line.Emit(Line(e)) })
}

func (s sources) NewParse(t *ParseTask) (ParseBolt, error) {
	if s.parse != nil {
		return s.parse(t), nil
	}
	return ParseFunc(func(_ context.Context, l Line) error {
		t.Out.Event.Emit(Event(l))
		return nil
	}), nil
}

type watcher struct {
	sources
	task *WatchTask
}

func (s sources) NewWatch(t *WatchTask) (WatchBolt, error) { return watcher{s, t}, nil }

func (w watcher) OnEvent(_ context.Context, e Event) error {
	if w.timeout > 0 {
		w.task.Timers.Due.Set(e.At.Add(w.timeout))
	}
	if w.watch != nil {
		w.watch(w.task, e)
	} else {
		w.handled.note("", e.Key, e.At)
	}
	return nil
}

func (w watcher) FireDue(_ context.Context, key string, at time.Time) error {
	w.handled.note("due", key, at)
	return nil
}

func (s sources) NewStragglers(*StragglersTask) (StragglersBolt, error) {
	return StragglersFunc(func(_ context.Context, l topo.Late[Event]) error {
		s.late.add("%s@%s behind %s", l.Tuple.Key, show(l.Tuple.At), show(l.Watermark))
		return nil
	}), nil
}

func (s sources) NewQueued(*QueuedTask) (QueuedBolt, error) { return QueuedFunc(tap(s.queued)), nil }
func (s sources) NewFused(*FusedTask) (FusedBolt, error)    { return FusedFunc(tap(s.fused)), nil }

func tap(see func(Event)) func(context.Context, Event) error {
	return func(_ context.Context, e Event) error {
		if see != nil {
			see(e)
		}
		return nil
	}
}
