package worker

import (
	"context"
	"fmt"
	"slices"
	"time"
)

const (
	// quietWait is how long a wait lasts before it is logged.
	quietWait = time.Second
	// maxBackoff is the longest pause after epochs that were lost in quick succession.
	maxBackoff = 2 * time.Second
)

// A memberWait is a process between epochs, waiting for the members of the next.
type memberWait struct {
	*process
	since    time.Time
	reportAt time.Time
	// backoff holds the same members back. A new one is paced by whatever starts it, and by its lease.
	backoff time.Duration
	// announced says that the log knows this process for a standby.
	announced bool
}

func newMemberWait(p *process) *memberWait {
	return &memberWait{process: p, since: time.Now(), reportAt: time.Now().Add(quietWait)}
}

// reenter follows an epoch that lasted so long.
func (w *memberWait) reenter(lasted time.Duration) {
	w.since, w.reportAt = time.Now(), time.Now().Add(quietWait)
	if w.backoff = min(2*w.backoff+waitingPoll, maxBackoff); lasted > maxBackoff {
		w.backoff = 0
	}
}

// step does what the record calls for, or waits a moment. A standby's t is nil.
func (w *memberWait) step(r *record, lease *lease, t *leaseTerm) error {
	if t != nil && r.Epoch.active() {
		// The member that the epoch has in this slot is gone, or has dropped out.
		_, err := w.update(w.waiting, func(now *record) bool { return now.lose(r.Epoch.ID, lossOf(t.slot)) })
		return err
	}
	select {
	case <-w.closed:
		w.closed = nil
	default:
	}
	// A standby offers itself too, so that its first claim says that it is ready.
	if w.closed == nil && (!r.Epoch.active() || !slices.Contains(r.Epoch.Members, w.id)) {
		lease.offer(r.Epoch.ID)
	}
	if t != nil && t.slot == 0 {
		if begun, err := w.convene(r); begun || err != nil {
			return err
		}
	}
	if time.Now().After(w.reportAt) {
		w.report(r, t)
	}
	select {
	case <-time.After(waitingPoll):
	case <-w.Parent.news():
	case <-w.closed:
	case <-w.waiting.Done():
		return errInterrupted
	}
	return nil
}

func lossOf(slot int) string { return fmt.Sprintf("worker %d is lost", slot) }

// convene begins an epoch if the holder of every slot is ready for it.
func (w *memberWait) convene(r *record) (begun bool, err error) {
	var members []string
	err = w.persist(w.waiting, func(ctx context.Context) error {
		for len(members) < w.Workers {
			c, err := w.claimOn(ctx, len(members))
			if err != nil || c.Run != w.run || !c.Ready || c.After != r.Epoch.ID {
				return err
			}
			members = append(members, c.Process)
		}
		return nil
	})
	if err != nil || len(members) < w.Workers || members[0] != w.id {
		return false, err
	}
	if slices.Equal(members, r.Epoch.Members) && time.Since(w.since) < w.backoff {
		return false, nil
	}
	_, err = w.update(w.waiting, func(now *record) bool {
		if now.revision != r.revision {
			return false
		}
		now.begin(members, time.Now())
		return true
	})
	return true, err
}

// report says what the process is waiting for, at growing intervals.
func (w *memberWait) report(r *record, t *leaseTerm) {
	w.reportAt = time.Now().Add(min(time.Since(w.since), complaintPeriod))
	standingBy := t == nil && r.Epoch.active()
	switch {
	case w.closed != nil:
		w.log.Warn("waiting for this worker's tasks to return, which ignore the end of their context")
	case standingBy && !w.announced:
		w.log.Info("every slot is taken; waiting as a standby", "workers", w.Workers)
	case !standingBy:
		claims, err := w.claims(w.waiting, w.Workers)
		if err != nil {
			return // the next read of the record deals with it
		}
		present := 0
		for _, c := range claims {
			if c.Run == w.run {
				present++
			}
		}
		if present < w.Workers {
			w.noteHoldUp(false)
			w.log.Info(fmt.Sprintf("too few workers: waiting with %d of %d", present, w.Workers))
		}
	}
	w.announced = standingBy
}
