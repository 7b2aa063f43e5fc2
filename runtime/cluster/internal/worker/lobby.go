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

// A lobby is a process's time outside epochs.
type lobby struct {
	*process
	since    time.Time
	reportAt time.Time
	backoff  time.Duration
	// announced says that the log knows this process for a standby.
	announced bool
}

func newLobby(p *process) *lobby {
	return &lobby{process: p, since: time.Now(), reportAt: time.Now().Add(quietWait)}
}

// reenter follows an epoch that lasted so long.
func (l *lobby) reenter(lasted time.Duration) {
	l.since, l.reportAt = time.Now(), time.Now().Add(quietWait)
	if l.backoff = min(2*l.backoff+waitingPoll, maxBackoff); lasted > maxBackoff {
		l.backoff = 0
	}
}

// step does what the record calls for, or waits a moment. A standby's t is nil.
func (l *lobby) step(r *record, lease *lease, t *tenure) error {
	if t != nil && r.Epoch.active() {
		// The member that the epoch has in this slot is gone, or has dropped out.
		_, err := l.update(l.waiting, func(now *record) bool { return now.lose(r.Epoch.ID, lossOf(t.slot)) })
		return err
	}
	select {
	case <-l.closed:
		l.closed = nil
	default:
	}
	// A standby offers itself too, so that its first claim says that it is ready.
	if l.closed == nil && (!r.Epoch.active() || !slices.Contains(r.Epoch.Members, l.id)) {
		lease.offer(r.Epoch.ID)
	}
	if t != nil && t.slot == 0 && time.Since(l.since) >= l.backoff {
		if begun, err := l.convene(r); begun || err != nil {
			return err
		}
	}
	if time.Now().After(l.reportAt) {
		l.report(r, t)
	}
	return sleep(l.waiting, waitingPoll)
}

func lossOf(slot int) string { return fmt.Sprintf("worker %d is lost", slot) }

// convene begins an epoch if the holder of every slot is ready for it.
func (l *lobby) convene(r *record) (begun bool, err error) {
	var members []string
	err = l.persist(l.waiting, func(ctx context.Context) error {
		for len(members) < l.Workers {
			c, err := l.claimOn(ctx, len(members))
			if err != nil || c.Run != l.run || !c.Ready || c.After != r.Epoch.ID {
				return err
			}
			members = append(members, c.Process)
		}
		return nil
	})
	if err != nil || len(members) < l.Workers || members[0] != l.id {
		return false, err
	}
	_, err = l.update(l.waiting, func(now *record) bool {
		if now.revision != r.revision {
			return false
		}
		now.begin(members, time.Now())
		return true
	})
	return true, err
}

// report says what the process is waiting for, at growing intervals.
func (l *lobby) report(r *record, t *tenure) {
	l.reportAt = time.Now().Add(min(time.Since(l.since), complaintPeriod))
	standingBy := t == nil && r.Epoch.active()
	switch {
	case l.closed != nil:
		l.log.Warn("waiting for this worker's tasks to return, which ignore the end of their context")
	case standingBy && !l.announced:
		l.log.Info("every slot is taken; waiting as a standby", "workers", l.Workers)
	case !standingBy:
		claims, err := l.claims(l.waiting, l.Workers)
		if err != nil {
			return // the next read of the record deals with it
		}
		present := 0
		for _, c := range claims {
			if c.Run == l.run {
				present++
			}
		}
		if present < l.Workers {
			l.log.Info(fmt.Sprintf("too few workers: waiting with %d of %d", present, l.Workers))
		}
	}
	l.announced = standingBy
}
