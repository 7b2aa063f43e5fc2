package connect

import (
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/engine"
)

// reportDelay gathers changes, so that a busy task does not write after each step.
const reportDelay = 20 * time.Millisecond

// A reporter tells the enumerator how far a task has got, for as long as that lists.
type reporter[P any] struct {
	task    *engine.Task
	name    string
	changed []*split[P]
	updated bool
	over    bool

	timer *time.Timer // nil while there is nothing to report
	due   chan struct{}
}

func (r *reporter[P]) init(t *engine.Task, name string) {
	r.task, r.name, r.due = t, name, make(chan struct{}, 1)
}

func (r *reporter[P]) note(s *split[P]) {
	if !s.isUnreported && !r.over {
		s.isUnreported, r.changed = true, append(r.changed, s)
		r.schedule()
	}
}

// answer follows an update.
func (r *reporter[P]) answer(last bool) {
	if r.updated, r.over = true, last; !last {
		r.schedule()
	}
}

func (r *reporter[P]) schedule() {
	if r.timer == nil {
		r.timer = time.AfterFunc(reportDelay, func() {
			r.due <- struct{}{}
			r.task.Wake()
		})
	}
}

func (r *reporter[P]) sendIfDue() error {
	select {
	case <-r.due:
		return r.send()
	default:
		return nil
	}
}

// send follows a token from due.
func (r *reporter[P]) send() error {
	message := report[P]{Updated: r.updated}
	for _, s := range r.changed {
		s.isUnreported, s.isReportedCaughtUp = false, !s.isBusy && !s.stored.Ended
		message.Splits = append(message.Splits, status[P]{
			ID: s.stored.ID, Serial: s.stored.Serial, Position: s.stored.Position, Extent: s.extent(),
			Reached: s.reached, CaughtUp: s.isReportedCaughtUp, Ended: s.stored.Ended,
		})
	}
	r.changed, r.updated, r.timer = nil, false, nil
	data, err := marshal(message)
	if err != nil {
		return positionError(r.name, err)
	}
	r.task.Post(0, reportBox(r.name), data)
	return nil
}

func (r *reporter[P]) stop() {
	if r.timer != nil {
		r.timer.Stop()
	}
}
