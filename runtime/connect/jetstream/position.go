package jetstream

import (
	"cmp"
	"errors"
	"slices"
	"time"
)

// A position is what one spout task keeps in a checkpoint. Of n tasks, the one
// with index i owns the sequences that are i modulo n.
type position struct {
	Created time.Time `json:"created"` // tells the stream from a later one of its name
	Through uint64    `json:"through"` // the task is done with its sequences up to here
	End     *uint64   `json:"end,omitempty"`
	// Earlier is how far runs with other numbers of tasks got beyond Through.
	Earlier []frontier `json:"earlier,omitempty"`
	// Holes were missing at the first start already, so they are no loss.
	Holes []span `json:"holes,omitempty"`

	index, tasks uint64
}

// A frontier is the Through of each task of a run, by index.
type frontier []uint64

func (f frontier) covers(sequence uint64) bool { return sequence <= f[sequence%uint64(len(f))] }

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

// resume returns a task's position, given those that all tasks saved.
func resume(saved map[int]position, index, tasks int) (position, error) {
	reached := make(frontier, len(saved))
	var slowest position
	for i := range reached {
		old, ok := saved[i]
		if !ok || slices.ContainsFunc(old.Earlier, func(f frontier) bool { return len(f) == 0 }) {
			return position{}, errors.New("the checkpoint lacks a task's position; every task of the component must read the stream")
		}
		if !old.Created.Equal(saved[0].Created) {
			return position{}, errRecreated
		}
		if reached[i] = old.Through; i == 0 || old.Through < slowest.Through {
			slowest = old
		}
	}
	p := saved[index]
	p.Earlier = slices.Clone(p.Earlier)
	if len(saved) != tasks {
		p = slowest
		p.Earlier = []frontier{reached}
		for i := range reached {
			if end := saved[i].End; end != nil && p.End != nil && *end > *p.End {
				p.End = end
			}
			for _, f := range saved[i].Earlier {
				if !slices.ContainsFunc(p.Earlier, func(known frontier) bool { return slices.Equal(known, f) }) {
					p.Earlier = append(p.Earlier, f)
				}
			}
		}
	}
	p.index, p.tasks = uint64(index), uint64(tasks)
	p.forgetPassed()
	return p, nil
}

func (p *position) atEnd() bool { return p.End != nil && p.Through >= *p.End }

// wants reports whether a sequence beyond Through is for this task to emit.
func (p *position) wants(sequence uint64) bool {
	return sequence%p.tasks == p.index && (p.End == nil || sequence <= *p.End) &&
		!slices.ContainsFunc(p.Earlier, func(f frontier) bool { return f.covers(sequence) })
}

// loses reports whether the task wanted a message after Through and up to last.
func (p *position) loses(last uint64) bool {
	if p.End != nil {
		last = min(last, *p.End)
	}
	for sequence := p.Through + 1; sequence <= last; sequence++ {
		if hole, ok := findSpan(p.Holes, sequence); ok {
			sequence = hole.Last
		} else if p.wants(sequence) {
			return true
		}
	}
	return false
}

// forgetPassed drops what no longer bears on the sequences ahead.
func (p *position) forgetPassed() {
	p.Earlier = slices.DeleteFunc(p.Earlier, func(f frontier) bool { return slices.Max(f) <= p.Through })
	for len(p.Holes) > 0 && p.Holes[0].Last <= p.Through {
		p.Holes = p.Holes[1:]
	}
}
