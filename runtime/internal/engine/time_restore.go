package engine

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/runtime/internal/coordinator"
	"github.com/topoc-dev/topoc/runtime/internal/eventtime"
)

// restoredTime is the event time of a checkpoint, as it bears on the stages of today.
type restoredTime struct {
	byStage  map[*stage]*storedTime
	declared map[coordinator.StateName][]checkpoint.Section
	sends    map[*stage]int64
}

// restoreTime gives every task the watermark that its component had, and every
// source a floor. It refuses a bolt that could now emit behind a stored watermark.
func restoreTime(sections []checkpoint.Section, declared map[coordinator.StateName][]checkpoint.Section, p *plan, tasks *taskSet) error {
	r := restoredTime{byStage: map[*stage]*storedTime{}, declared: declared, sends: map[*stage]int64{}}
	for _, section := range sections {
		if s := p.byName[section.Component]; s != nil && s.isTimed() {
			if err := r.add(s, section.Data); err != nil {
				return fmt.Errorf("the event time of %s is %w: %w", s.Name, checkpoint.ErrDamaged, err)
			}
		}
	}
	for _, s := range p.stages {
		for _, to := range s.time.receivers {
			if sent, stored := r.sentBy(s), r.watermark(to); sent < stored {
				return fmt.Errorf("bolt %s could now emit tuples behind the watermark that is stored for %s (%v), since its own would be less (%v); "+
					"give it back the `watermark lag` and the subscriptions that it had, or rename %s if that has no state",
					s.Name, to.Name, instant(stored), instant(sent), to.Name)
			}
		}
		r.giveTo(s, tasks.of(s))
	}
	return nil
}

// add takes one task's section. Only tasks that are fused to a source differ in their watermarks.
func (r *restoredTime) add(s *stage, data []byte) error {
	own := new(storedTime)
	if err := json.Unmarshal(data, own); err != nil {
		return err
	}
	if all := r.byStage[s]; all != nil {
		own.Watermark, own.Greatest, own.Splits = min(all.Watermark, own.Watermark), max(all.Greatest, own.Greatest), append(all.Splits, own.Splits...)
	}
	r.byStage[s] = own
	return nil
}

func (r *restoredTime) watermark(s *stage) int64 {
	if stored := r.byStage[s]; stored != nil {
		return int64(stored.Watermark)
	}
	return eventtime.Beginning
}

// holdsEvents reports whether a stage has stored tuples, windows or timers that wait for its watermark.
func (r *restoredTime) holdsEvents(s *stage) bool {
	return slices.ContainsFunc(s.States, func(state State) bool {
		d := state.declaration()
		return d.Role != "" && d.Role != checkpoint.RoleRenewals && len(r.declared[coordinator.StateName{Component: s.Name, State: d.Name}]) > 0
	})
}

// sentBy returns the least time that a stage could emit.
func (r *restoredTime) sentBy(s *stage) int64 {
	least, known := r.sends[s]
	switch {
	case known:
	case s.isSource():
		least = eventtime.Beginning
		for _, to := range s.downstream() {
			least = max(least, r.watermark(to))
		}
	case r.holdsEvents(s):
		least = eventtime.Before(r.watermark(s), s.Watermark.Lag)
	default:
		least = eventtime.End
		for _, from := range s.time.senders {
			least = min(least, r.sentBy(from))
		}
		least = eventtime.Before(least, s.Watermark.Lag)
	}
	r.sends[s] = least
	return least
}

func (r *restoredTime) giveTo(s *stage, tasks []*Task) {
	stored := cmp.Or(r.byStage[s], &storedTime{Greatest: instant(eventtime.Beginning)})
	watermark, greatest := r.watermark(s), int64(stored.Greatest)
	splits := map[splitID]storedSplit{}
	for _, split := range stored.Splits {
		splits[splitID{string(split.Connector), string(split.ID)}] = split
	}
	for _, t := range tasks {
		switch c := t.time; {
		case c == nil:
		case !s.isSource():
			c.watermark.Set(watermark)
			c.progress, c.greatest = watermark, greatest
		case t.isLocal():
			c.source.set.locked(func() {
				c.source.splits, c.source.floor, c.source.restored = eventtime.NewSource(c.lag, greatest), r.sentBy(s), splits
			})
		}
	}
}
