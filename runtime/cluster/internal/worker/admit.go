package worker

import (
	"context"
	"fmt"
	"strings"
	"time"
)

// vacancy is how long a run must be without leases to count as dead. A live
// process would have claimed a slot in that time.
const vacancy = 3 * renewalPeriod

// admit returns the run that this process belongs to, which it starts if no
// other is alive. It writes nothing while a live run has another job spec.
func (p *process) admit() (run uint64, err error) {
	var pulse pulse
	for run == 0 {
		err := p.persist(p.waiting, func(ctx context.Context) (err error) {
			run, err = p.knock(ctx, &pulse)
			return err
		})
		if err != nil {
			return 0, err
		}
		if differences := p.spec.differences(pulse.spec); pulse.alive && differences != nil {
			return 0, fmt.Errorf("job %q is running with a different binary or settings, so this process is turned away:\n\t%s",
				p.Job, strings.Join(differences, "\n\t"))
		}
		if run == 0 {
			if err := sleep(p.waiting, waitingPoll); err != nil {
				return 0, err
			}
		}
	}
	return run, nil
}

// knock returns 0 while it cannot tell whether the latest run is alive.
func (p *process) knock(ctx context.Context, pulse *pulse) (run uint64, err error) {
	r, err := p.read(ctx)
	if err != nil {
		return 0, err
	}
	agreed := p.spec.differences(r.Spec) == nil
	switch {
	case !r.open() && agreed && pulse.run == r.Run:
		return r.Run, nil // it ended while this process was watching
	case !r.open():
	case agreed && !r.fragile():
		return r.Run, nil // alive or not, it can be carried on
	default:
		claims, err := p.claims(ctx, r.Spec.Workers)
		if err != nil {
			return 0, err
		}
		if pulse.take(r, claims, time.Now()); pulse.alive {
			return r.Run, nil
		}
		if time.Since(pulse.lastLease) < vacancy {
			return 0, nil
		}
	}
	cutShort := r.fragile()
	r.startRun(p.spec)
	if err := p.write(ctx, r); err != nil {
		return 0, err
	}
	if cutShort {
		p.log.Warn("the job's last run lost every worker and had no checkpoints; this one starts from the beginning")
	}
	return r.Run, nil
}

// A pulse tells a live run from one whose processes were killed: those leave
// leases behind, but do not renew them.
type pulse struct {
	run       uint64
	spec      jobSpec
	first     []claim
	lastLease time.Time // when one was last seen, or the watch began
	alive     bool
}

func (p *pulse) take(r *record, claims []claim, now time.Time) {
	if p.run != r.Run || len(p.first) != len(claims) {
		*p = pulse{run: r.Run, spec: r.Spec, first: claims, lastLease: now}
	}
	for slot, c := range claims {
		if c.Run == r.Run {
			p.lastLease, p.alive = now, p.alive || c.revision != p.first[slot].revision
		}
	}
}
