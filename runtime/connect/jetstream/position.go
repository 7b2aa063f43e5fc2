package jetstream

import (
	"cmp"
	"slices"
)

// A position is how far one share of a stream has been read. Of n tasks, the one
// with index i has the share of the sequences that are i modulo n.
type position struct {
	identity
	Through uint64  `json:"through"` // the task is done with its sequences up to here
	End     *uint64 `json:"end,omitempty"`
	// Earlier is how far runs with other numbers of tasks got beyond Through.
	Earlier []frontier `json:"earlier,omitempty"`
	// Holes were missing at the first start already, so they are no loss.
	Holes []span `json:"holes,omitempty"`
	// Unlisted stands for Holes where there were too many to list.
	Unlisted holeCount `json:"unlisted,omitzero"`
	// Start is for the shares that a checkpoint lacks, since it came before they were given out.
	Start *beginning `json:"start,omitempty"`

	share share
}

// A beginning is where all shares stood at the first start.
type beginning struct {
	Through uint64    `json:"through"`
	Holes   holeCount `json:"holes,omitzero"`
}

// rewound returns the position of a share of which nothing has been read.
func (p *position) rewound() position {
	return position{identity: identity{Created: p.Created, Seen: p.Seen}, Through: p.Start.Through, End: p.End, Unlisted: p.Start.Holes, Start: p.Start}
}

// A share is the sequences that are index modulo tasks.
type share struct{ index, tasks uint64 }

// upTo returns how many of the sequences from 1 to last are in the share.
func (s share) upTo(last uint64) uint64 { return (last + (s.tasks-s.index)%s.tasks) / s.tasks }

// A frontier is the Through of each task of a run, by index.
type frontier []uint64

func (f frontier) covers(sequence uint64) bool { return sequence <= f[sequence%uint64(len(f))] }

// A holeCount says how many sequences after Through and up to Last were missing at the first start.
type holeCount struct {
	Count uint64 `json:"count"`
	Last  uint64 `json:"last"`
}

// A span is a range of sequences, both ends included.
type span struct {
	First uint64 `json:"first"`
	Last  uint64 `json:"last"`
}

func spansOf(sequences []uint64) (spans []span) {
	for _, s := range slices.Sorted(slices.Values(sequences)) {
		if n := len(spans); n > 0 && spans[n-1].Last+1 == s {
			spans[n-1].Last = s
		} else {
			spans = append(spans, span{s, s})
		}
	}
	return spans
}

func findSpan(spans []span, sequence uint64) (span, bool) {
	i, _ := slices.BinarySearchFunc(spans, sequence, func(s span, sequence uint64) int { return cmp.Compare(s.Last, sequence) })
	if i == len(spans) || spans[i].First > sequence {
		return span{}, false
	}
	return spans[i], true
}

// merge returns the position at which each of any number of tasks can take over
// from those of an earlier run, which are given by index.
func merge(saved []position) position {
	p := slices.MinFunc(saved, func(a, b position) int { return cmp.Compare(a.Through, b.Through) })
	reached := make(frontier, len(saved))
	p.Earlier = []frontier{reached}
	for i, old := range saved {
		reached[i] = old.Through
	}
	for _, old := range saved {
		if old.End != nil && p.End != nil && *old.End > *p.End {
			p.End = old.End
		}
		for _, f := range old.Earlier {
			if !slices.ContainsFunc(p.Earlier, func(known frontier) bool { return slices.Equal(known, f) }) {
				p.Earlier = append(p.Earlier, f)
			}
		}
	}
	return p
}

func (p *position) atEnd() bool { return p.End != nil && p.Through >= *p.End }

// wants reports whether a sequence beyond Through is for this task to emit.
func (p *position) wants(sequence uint64) bool {
	return sequence%p.share.tasks == p.share.index && (p.End == nil || sequence <= *p.End) &&
		!slices.ContainsFunc(p.Earlier, func(f frontier) bool { return f.covers(sequence) })
}

// A loss is a range of sequences that were removed before they were read.
type loss struct {
	span
	// counted says that this many were, but perhaps earlier ones, which passed for unlisted holes.
	counted bool
}

// skip moves over the missing sequences up to last, and reports whether the task may have wanted any.
func (p *position) skip(last uint64) (loss, bool) {
	gap := span{p.Through + 1, last}
	if p.Through < p.Unlisted.Last {
		missing := min(last, p.Unlisted.Last) - p.Through
		holes := min(missing, p.Unlisted.Count)
		p.Unlisted.Count -= holes
		if gap.First += holes; holes < missing {
			p.Through = last
			return loss{gap, true}, true
		}
	}
	p.Through = last
	return loss{span: gap}, p.wantsAny(gap)
}

func (p *position) wantsAny(gap span) bool {
	if p.End != nil {
		gap.Last = min(gap.Last, *p.End)
	}
	for sequence := gap.First; sequence <= gap.Last; sequence++ {
		if hole, ok := findSpan(p.Holes, sequence); ok {
			sequence = hole.Last
		} else if p.wants(sequence) {
			return true
		}
	}
	return false
}

// forgetPassed drops what no longer bears on the sequences ahead. It changes no
// memory that a copy of the position shares.
func (p *position) forgetPassed() {
	p.Earlier = slices.DeleteFunc(slices.Clone(p.Earlier), func(f frontier) bool { return slices.Max(f) <= p.Through })
	for len(p.Holes) > 0 && p.Holes[0].Last <= p.Through {
		p.Holes = p.Holes[1:]
	}
	if p.Unlisted.Last <= p.Through {
		p.Unlisted = holeCount{}
	}
}
