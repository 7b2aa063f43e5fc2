package transport

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
)

// firstGreeting is how soon a greeting is repeated. In a NATS cluster the first
// ones vanish until the subscriptions have spread.
const firstGreeting = 10 * time.Millisecond

// report sends the packets that have no piece: greetings, acknowledgements and
// heartbeats. They are all the same status, so each makes up for any lost before it.
func (t *Transport) report(beat time.Duration) {
	beats, greetings := time.NewTicker(beat), time.NewTimer(0)
	defer beats.Stop()
	defer greetings.Stop()
	for pause := firstGreeting; ; {
		select {
		case <-t.alive.Done():
			return
		case p := <-t.due:
			p.queued.Store(false)
			t.sendStatus(p, 0)
		case <-greetings.C:
			for p := range t.others {
				if !p.snapshot().hearsUs {
					t.sendStatus(p, 0)
				}
			}
			if pause < beat {
				greetings.Reset(pause)
				pause *= 2
			}
		case <-beats.C:
			if err := t.check(beat); err != nil {
				t.fail(err)
				return
			}
			for p := range t.others {
				t.sendStatus(p, 0)
			}
		}
	}
}

// sendStatus ignores failure: the next heartbeat says the same, or finds the cause.
func (t *Transport) sendStatus(p *peer, f flags) {
	_, _ = t.publish(p, packet{flags: f}, make([]byte, 0, headerSize))
}

// check polls for trouble, because the connection's handlers may be the user's.
func (t *Transport) check(beat time.Duration) error {
	if err := t.nc.LastError(); errors.Is(err, nats.ErrPermissionViolation) && strings.Contains(err.Error(), t.config.Prefix+".") {
		return fmt.Errorf("workers need to publish and subscribe to %s.*: %w", t.config.Prefix, err)
	}
	switch dropped, err := t.sub.Dropped(); {
	case err != nil:
		return fmt.Errorf("%w: %w", ErrBroken, nats.ErrConnectionClosed)
	case dropped > 0:
		return fmt.Errorf("%w: this worker read too slowly, and its NATS client dropped %d messages", ErrBroken, dropped)
	}
	for p := range t.others {
		if p.countSilence() > silentBeats {
			return fmt.Errorf("%w: nothing has come from worker %d for %v", ErrBroken, p.worker, silentBeats*beat)
		}
	}
	return nil
}
