package coordinator

import (
	"slices"
	"strings"
	"time"
)

const (
	// shortestTimeout is the least time that a checkpoint has to pass every task.
	shortestTimeout = 10 * time.Second
	// namedStragglers is the most tasks that a warning names.
	namedStragglers = 8
)

// An abandonment gathers the workers' stragglers, so that one warning can name them.
type abandonment struct {
	Barrier
	timeout    time.Duration
	answers    int
	stragglers []Straggler
}

// stopTimeout gives the next try twice the time that this one took, so that a
// slow topology gets its checkpoints too.
func (c *Coordinator) stopTimeout() {
	c.patience.withRound = time.Time{}
	c.deadline, c.timeout = time.Time{}, max(2*c.config.Now().Sub(c.round.began), shortestTimeout)
}

func (c *Coordinator) abandon() {
	if c.abandonment != nil {
		c.warnOfAbandonment() // some worker has still not answered
	}
	c.abandonment = &abandonment{Barrier: c.round.Barrier, timeout: c.timeout}
	c.stopTimeout()
	c.figures.Abandoned++
	c.config.Publish(c.figures)
	c.config.Broadcast(Command{Kind: CommandAbandon, Barrier: c.round.Barrier})
}

func (c *Coordinator) onStragglers(r Report) {
	if a := c.abandonment; a != nil && a.Round == r.Round {
		a.stragglers = append(a.stragglers, r.Stragglers...)
		if a.answers++; a.answers == c.config.Workers {
			c.warnOfAbandonment()
		}
	}
}

func (c *Coordinator) warnOfAbandonment() {
	a := c.abandonment
	c.abandonment = nil
	c.config.Log.Warn("a checkpoint did not reach every task in time, and is abandoned",
		"checkpoint", a.Checkpoint, "timeout", a.timeout, "held_up_by", blame(a.stragglers))
}

// blame names the stragglers that were busy, since the others only waited for those.
func blame(stragglers []Straggler) string {
	anyBusy := slices.ContainsFunc(stragglers, func(s Straggler) bool { return s.Busy })
	var names []string
	for _, s := range stragglers {
		if s.Busy || !anyBusy {
			names = append(names, s.Description)
		}
	}
	if len(names) > namedStragglers {
		names = append(names[:namedStragglers], "and more") // a worker does not list them all
	}
	return strings.Join(names, ", ")
}
