package connect

import (
	"sync"
	"sync/atomic"

	"github.com/topoc-dev/topoc/runtime/internal/engine"
	"github.com/topoc-dev/topoc/runtime/stats"
)

// A meter shows a task's listed splits to any goroutine.
type meter[P any] struct {
	config SourceConfig
	pace   atomic.Uint32
	last   atomic.Bool // there will be no more splits

	mu    sync.Mutex
	ended map[*split[P]]bool // has every listed split
}

func (m *meter[P]) show(s *split[P]) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.ended == nil {
		m.ended = map[*split[P]]bool{}
	}
	if m.ended[s] = s.stored.Ended; !s.listed {
		delete(m.ended, s)
	}
}

func (m *meter[P]) setPace(pace engine.Pace, last bool) {
	m.pace.Store(uint32(pace))
	m.last.Store(last)
}

func (m *meter[P]) Pace() engine.Pace { return engine.Pace(m.pace.Load()) }

func (m *meter[P]) Splits() (splits []stats.Split) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for s, ended := range m.ended {
		extent := s.extent()
		if ended || extent.Size < 0 || m.config.Unit == "" {
			continue
		}
		figure := stats.Split{Source: escape(m.config.Name), ID: escape(s.stored.ID), Unit: string(m.config.Unit)}
		if backlog := max(extent.Size-extent.Read, 0); m.config.Unit == Bytes {
			figure.Backlog.Bytes = backlog
		} else {
			figure.Backlog.Messages = backlog
		}
		splits = append(splits, figure)
	}
	return splits
}

// Progress is unknown for a source that has been caught up, since it has no end.
func (m *meter[P]) Progress() (p engine.Progress) {
	unknown := engine.Progress{Total: -1}
	if !m.last.Load() || m.config.Unit == "" || m.Pace() == engine.CaughtUp {
		return unknown
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for s, ended := range m.ended {
		extent := s.extent()
		if extent.Size < 0 {
			return unknown
		} else if ended {
			extent.Read = extent.Size
		}
		p.Done, p.Total = p.Done+extent.Read, p.Total+extent.Size
	}
	return p
}
