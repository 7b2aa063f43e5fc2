package file

import (
	"slices"

	"github.com/topoc-dev/topoc/runtime/connect/file/internal/text"
)

const trailLength = 8

// A trail has some of the places where a reader has stood, the latest last. They lie
// closer together towards the end.
//
// A log that is copied and then truncated may be written to in between. If those lines
// were read, the copy is shorter than the text, and only the trail can identify it.
type trail []footprint

type footprint struct {
	text.Prefix
	Lines int64 `json:"lines"`
}

// with leaves t as it is, since positions share it.
func (t trail) with(m text.Mark) trail {
	if m.Offset == 0 || len(t) > 0 && t[len(t)-1].Length == m.Offset {
		return t
	}
	t = append(slices.Clip(t), footprint{m.Prefix(), m.Lines})
	if len(t) <= trailLength {
		return t
	}
	// Drop the one that leaves the smallest gap for its distance from the end.
	least, leastCost, before := 0, 0.0, int64(0)
	for i := range len(t) - 2 {
		cost := float64(t[i+1].Length-before) / float64(m.Offset-t[i+1].Length)
		if before = t[i].Length; i == 0 || cost < leastCost {
			least, leastCost = i, cost
		}
	}
	return slices.Delete(t, least, least+1)
}

// mayStart reports whether a file that is shorter than the text may be its start.
func (p *position) mayStart(e excerpt) bool {
	fits := func(prefix text.Prefix) bool { return prefix.Length > e.reached.Length || e.starts[prefix] }
	return p.Offset > e.reached.Length && fits(p.Head) && !slices.ContainsFunc(p.Trail, func(f footprint) bool { return !fits(f.Prefix) })
}

// covers reports whether the whole text of a file is a part of what was read. One that
// ends between two footprints must match up to the first, and have few lines after it,
// so that a header is never enough.
func (t trail) covers(e excerpt) bool {
	next := slices.IndexFunc(t, func(f footprint) bool { return f.Length > e.reached.Length })
	if !e.isWhole() || next < 1 {
		return false
	}
	last := t[next-1]
	return e.starts[last.Prefix] && (last.Prefix == e.reached || 8*(t[next].Lines-last.Lines) <= last.Lines)
}
