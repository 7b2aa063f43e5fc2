package jetstream

import (
	"log/slog"
	"time"

	natsjs "github.com/nats-io/nats.go/jetstream"
)

// originPatience is how long an origin may be out of reach before it is passed over.
const originPatience = 10 * time.Second

// An originWatch finds out, from a series of inspections, when a mirror or a stream
// with sources has copied all that its origins have.
//
// A lag of 0 does not show that. It is 0 until the first message comes, and again
// while the last ones are being stored. So each origin must have been heard from
// since the watch began, which its heartbeat brings about within a second, and a
// later inspection must show that the storing is over. The making of the link to an
// origin counts as hearing from it, but shows no lag, so the watch then begins again.
type originWatch struct {
	log *slog.Logger

	began, warned time.Time
	level         bool      // no origin had a lag at the latest inspection
	levelSince    time.Time // by the server's clock
	last          uint64    // the stream's last sequence at the latest inspection
	caughtUp      bool
	unheard       bool // an origin has been passed over
	unlinked      int  // origins that had never been heard from
}

func originsOf(info *natsjs.StreamInfo) []*natsjs.StreamSourceInfo {
	if info.Mirror != nil {
		return []*natsjs.StreamSourceInfo{info.Mirror}
	}
	return info.Sources
}

func isCopy(info *natsjs.StreamInfo) bool {
	return info.Config.Mirror != nil || len(info.Config.Sources) > 0
}

// observe updates caughtUp. Inspections should be at least retryPause apart.
func (w *originWatch) observe(info *natsjs.StreamInfo) {
	now, state := time.Now(), info.State
	if w.began.IsZero() {
		w.began, w.warned = now, now
	}
	switch {
	case !isCopy(info):
		w.caughtUp = true
	case w.lags(now, info):
		w.level, w.caughtUp = false, false
	case !w.level:
		w.level, w.levelSince = true, info.TimeStamp
	case state.LastSeq == w.last || state.LastTime.After(w.levelSince):
		w.caughtUp = true
	}
	w.last = state.LastSeq
}

func (w *originWatch) lags(now time.Time, info *natsjs.StreamInfo) bool {
	origins := originsOf(info)
	watched, passedOver, unlinked := now.Sub(w.began), w.unheard, w.unlinked
	lags := len(origins) == 0 && watched < originPatience // a new leader has yet to set them up
	mayWarn := now.Sub(w.warned) >= originPatience
	w.unheard, w.unlinked = false, 0
	for _, origin := range origins {
		if origin.Active < 0 {
			w.unlinked++
		}
		unheard := origin.Error != nil || origin.Active < 0 || origin.Active >= min(watched, originPatience)
		switch {
		case origin.Lag > 0:
			if lags = true; mayWarn {
				w.warned = now
				w.log.Warn("a stream is still catching up with its source", "stream", info.Config.Name, "source", origin.Name, "lag", origin.Lag)
			}
		case unheard && watched < originPatience:
			lags = true
		case unheard:
			if w.unheard = true; !passedOver {
				w.log.Warn("a stream cannot reach its source, and may lack messages of it", "stream", info.Config.Name, "source", origin.Name, "error", origin.Error)
			}
		}
	}
	if passedOver && !w.unheard || w.unlinked < unlinked { // one is new or back, and its lag is not known yet
		w.began, lags = now, true
	}
	return lags
}
