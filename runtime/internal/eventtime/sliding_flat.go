package eventtime

import "slices"

// flatSums take the place of [runSums] where a sum is no larger than a part, so that each
// part can have the sum of its suffix. All runs are cut at one slice, which lets those
// sums be made slice by slice. Following each run instead would miss the cache for every part.
type flatSums[A any] struct {
	front    int64 // the last instant of the front's slices
	suffixes []A
}

// sumFlat merges all the parts of a run into the empty total.
func (w *sliding[K, A]) sumFlat(r *run[A]) {
	merge := w.merger.Merge
	if r.back == nil && r.parts <= fewParts {
		r.mergeParts(&w.total, Beginning, merge)
		return
	}
	if w.sealed[0].Last > w.flat.front {
		w.makeAllTheFront()
	}
	if r.back == nil {
		r.back = new(A)
		r.mergeParts(r.back, w.flat.front, merge)
	}
	if merge(&w.total, r.back); r.first.last <= w.flat.front {
		merge(&w.total, r.first.suffix)
	}
}

func (w *sliding[K, A]) makeAllTheFront() {
	parts := 0
	for _, slice := range w.sealed {
		parts += len(slice.Entries)
	}
	if parts > cap(w.flat.suffixes) || parts < cap(w.flat.suffixes)/4 {
		w.flat.suffixes = make([]A, parts)
	}
	w.flat.front, w.flat.suffixes = w.sealed[len(w.sealed)-1].Last, w.flat.suffixes[:parts]
	clear(w.flat.suffixes)
	for _, slice := range slices.Backward(w.sealed) {
		for i := range slice.Entries {
			parts--
			part := &slice.Entries[i].Value
			part.suffix = &w.flat.suffixes[parts]
			if w.merger.Merge(part.suffix, &part.accumulator); part.next != nil {
				w.merger.Merge(part.suffix, part.next.suffix)
			}
		}
	}
	for i := range w.runs.Entries {
		if back := w.runs.Entries[i].Value.back; back != nil {
			*back = *new(A)
		}
	}
}
