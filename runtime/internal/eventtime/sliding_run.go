package eventtime

// fewParts is how many parts are merged anew for each window, which is then cheaper than keeping sums.
const fewParts = 6

// A run is the queue of one key's parts in the next sliding window.
type run[A any] struct {
	first, last *runPart[A]
	parts       int
	// One of these is set once the run is long.
	sums *runSums[A]
	back *A // see [flatSums]
}

type runPart[A any] struct {
	accumulator A
	next        *runPart[A]
	last        int64 // of its slice
	suffix      *A    // see [flatSums]
}

// runSums give the total of a run in two merges, though no part can be subtracted.
//
// The run is cut in two. The back has one sum, which takes each new part. The front loses
// parts, so it has sums of its suffixes. When it is empty, the whole run becomes the front.
//
// A sum may be as large as its parts together, so keeping every suffix could take the square
// of the window's memory. Each suffix on the stack therefore covers half of what the one below
// leaves out. That keeps log n of them, and a part is merged log n times in all.
type runSums[A any] struct {
	front    int // parts
	suffixes []suffix[A]
	back     A
	running  A // the counts of distinct values
}

type suffix[A any] struct {
	parts int
	sum   A
}

func (r *run[A]) push(part *runPart[A], m *Merger[A]) {
	if r.parts++; r.parts == 1 {
		r.first = part
	} else {
		r.last.next = part
	}
	if r.last = part; r.back != nil {
		m.Merge(r.back, &part.accumulator)
	}
	if s := r.sums; s != nil {
		if s.front > 0 {
			m.MergeOthers(&s.back, &part.accumulator)
		}
		if m.Count != nil {
			m.Count(&s.running, &part.accumulator, 1)
		}
	}
}

func (r *run[A]) pop(m *Merger[A]) {
	if s := r.sums; s != nil {
		if top := len(s.suffixes) - 1; top >= 0 && s.suffixes[top].parts == s.front {
			s.suffixes[top], s.suffixes = suffix[A]{}, s.suffixes[:top]
		}
		if s.front = max(s.front-1, 0); m.Count != nil {
			m.Count(&s.running, &r.first.accumulator, -1)
		}
	}
	r.first = r.first.next
	r.parts--
}

// mergeParts merges those of slices that end after a time into a sum.
func (r *run[A]) mergeParts(sum *A, after int64, merge func(a, other *A)) {
	for part := r.first; part != nil; part = part.next {
		if part.last > after {
			merge(sum, &part.accumulator)
		}
	}
}

// sum merges all the parts into an empty total.
func (r *run[A]) sum(total *A, m *Merger[A]) {
	if r.sums == nil && r.parts <= fewParts && m.Count == nil {
		r.mergeParts(total, Beginning, m.Merge)
		return
	}
	if r.sums == nil {
		r.sums = new(runSums[A])
		for part := r.first; part != nil && m.Count != nil; part = part.next {
			m.Count(&r.sums.running, &part.accumulator, 1)
		}
	}
	s := r.sums
	if s.front == 0 {
		s.front, s.back = r.parts, *new(A)
	}
	if m.MergeOthers(total, r.frontSum(m.MergeOthers)); r.parts > s.front {
		m.MergeOthers(total, &s.back)
	}
	if m.Lend != nil {
		m.Lend(total, &s.running)
	}
}

func (r *run[A]) frontSum(merge func(a, other *A)) *A {
	s := r.sums
	for {
		covered, below := 0, len(s.suffixes)-1
		if below >= 0 {
			if covered = s.suffixes[below].parts; covered == s.front {
				return &s.suffixes[below].sum
			}
		}
		part, skipped := r.first, (s.front-covered)/2
		for range skipped {
			part = part.next
		}
		s.suffixes = append(s.suffixes, suffix[A]{parts: s.front - skipped})
		sum := &s.suffixes[below+1].sum
		for range s.front - skipped - covered {
			merge(sum, &part.accumulator)
			part = part.next
		}
		if below >= 0 {
			merge(sum, &s.suffixes[below].sum)
		}
	}
}
