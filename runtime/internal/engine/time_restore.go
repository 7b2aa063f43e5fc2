package engine

import (
	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/runtime/internal/eventtime"
)

// restoreTime gives every task the watermark that its component had, and every source a floor.
func restoreTime(c *checkpoint.Checkpoint, m *checkpoint.Migration, p *plan, tasks *taskSet) error {
	resumed, err := checkpoint.ResumeTime(c, m, p.schema(), p.timedComponents())
	for name, at := range resumed {
		resumeTime(p.byName[name], tasks, at)
	}
	return err
}

func (p *plan) timedComponents() map[string]checkpoint.TimedComponent {
	timed := map[string]checkpoint.TimedComponent{}
	for _, s := range p.stages {
		if s.isTimed() {
			component := checkpoint.TimedComponent{Lag: s.Watermark.Lag, IsFused: s.sender != nil}
			for _, sender := range s.time.senders {
				component.Senders = append(component.Senders, sender.Name)
			}
			timed[s.Name] = component
		}
	}
	return timed
}

func resumeTime(s *stage, tasks *taskSet, at checkpoint.ResumedTime) {
	watermark, greatest := int64(at.Watermark), int64(at.Greatest)
	splits := map[splitID]checkpoint.SplitTime{}
	for _, split := range at.Splits {
		splits[splitID{string(split.Connector), string(split.ID)}] = split
	}
	for _, t := range tasks.of(s) {
		switch c := t.time; {
		case c == nil:
		case !s.isSource():
			c.watermark.Set(watermark)
			c.progress, c.greatest, c.promised = watermark, greatest, int64(at.Highest)
		case t.isLocal():
			c.source.set.locked(func() {
				c.source.splits, c.source.floor, c.source.restored = eventtime.NewSource(c.lag, greatest), int64(at.Floor), splits
			})
		}
	}
}
