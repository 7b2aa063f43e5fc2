package engine

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/runtime/internal/eventtime"
)

func (c *taskTime) save() ([]byte, error) {
	stored := checkpoint.TaskTime{Watermark: checkpoint.Instant(c.watermark.Own()), Greatest: checkpoint.Instant(c.greatest)}
	if c.isBehind() {
		// Idle splits may have taken the watermark that was sent past the greatest time.
		stored.Watermark = checkpoint.Instant(max(c.withinInput(c.progress), min(eventtime.After(c.sent.Own(), c.lag), c.progress)))
	}
	if promised := checkpoint.Instant(max(c.promised, c.watermark.Own())); promised > stored.Watermark {
		stored.Promised = &promised
	}
	if s := c.source; s != nil {
		s.set.locked(func() {
			stored.Greatest = checkpoint.Instant(s.splits.Newest())
			for own, split := range s.set.known {
				if newest, floor := s.splits.Times(own); own == s.own(split) && (max(newest, floor) != eventtime.Beginning || split == s.set.plain) {
					stored.Splits = append(stored.Splits, checkpoint.SplitTime{
						Connector: checkpoint.RawText(split.id.Connector), ID: checkpoint.RawText(split.id.ID),
						Newest: checkpoint.Instant(newest), Floor: checkpoint.Instant(floor),
					})
				}
			}
		})
		slices.SortFunc(stored.Splits, func(a, b checkpoint.SplitTime) int {
			return cmp.Or(cmp.Compare(a.Connector, b.Connector), cmp.Compare(a.ID, b.ID))
		})
	}
	return json.Marshal(stored)
}
