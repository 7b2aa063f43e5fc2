package eventtime

import (
	"slices"
	"strings"
	"sync"

	"github.com/topoc-dev/topoc/runtime/internal/wheel"
)

const (
	// spareOrigins is how many origins are worth remembering though they have no tuple.
	spareOrigins = 256
	// maxPooledTies keeps the memory for a great many tuples of one time out of the pool.
	maxPooledTies = 1 << 17
)

// An originTable numbers the origins of held tuples.
type originTable struct {
	names   []string
	numbers map[string]uint32
	latest  uint32
}

func (t *originTable) number(origin string) uint32 {
	if len(t.names) > 0 && t.names[t.latest] == origin {
		return t.latest
	}
	number, ok := t.numbers[origin]
	if !ok {
		if t.numbers == nil {
			t.numbers = map[string]uint32{}
		}
		number, t.names = uint32(len(t.names)), append(t.names, origin)
		t.numbers[origin] = number
	}
	t.latest = number
	return number
}

func compareOrigins(a, b string) int {
	switch {
	case HasSplit(a) == HasSplit(b):
		return strings.Compare(a, b)
	case HasSplit(a):
		return -1
	default:
		return 1
	}
}

// HasSplit reports whether an origin names a split.
func HasSplit(origin string) bool { return origin != "" && origin[0] != 0 }

func hasTies(items []wheel.Item) bool {
	for i := 1; i < len(items); i++ {
		if items[i-1].At == items[i].At {
			return true
		}
	}
	return false
}

// A tieSorter has the memory that a [Held] needs only while it gives out tuples.
type tieSorter struct {
	ready    []wheel.Item
	counts   []uint32 // by origin; all zero between sorts
	present  []uint32 // origins
	byOrigin []tiedRef
	placed   []uint32 // for the first index of each time, how many are back in place
}

type tiedRef struct {
	ref   uint64
	first int // the first index of its time
}

var tieSorterPool = sync.Pool{New: func() any { return new(tieSorter) }}

func borrowTieSorter() (s *tieSorter, ready []wheel.Item) {
	s = tieSorterPool.Get().(*tieSorter)
	return s, s.ready
}

func (s *tieSorter) release(ready []wheel.Item) {
	if s.ready = ready; max(cap(ready), len(s.counts)) <= maxPooledTies {
		tieSorterPool.Put(s)
	}
}

// sortByOrigin orders the items of each time by origin, and is stable. It reports
// whether some have no split. Origins are compared, and items only counted.
func (s *tieSorter) sortByOrigin(items []wheel.Item, names []string) bool {
	if len(names) == 1 {
		return !HasSplit(names[0])
	}
	if len(s.counts) < len(names) {
		s.counts = make([]uint32, 2*len(names))
	}
	counts, present := s.counts, s.present[:0]
	for _, item := range items {
		if counts[originOf(item)]++; counts[originOf(item)] == 1 {
			present = append(present, originOf(item))
		}
	}
	if len(present) > 1 {
		slices.SortFunc(present, func(a, b uint32) int { return compareOrigins(names[a], names[b]) })
		var sum uint32
		for _, origin := range present {
			counts[origin], sum = sum, sum+counts[origin]
		}
		s.deal(items, counts)
	}
	for _, origin := range present {
		counts[origin] = 0
	}
	s.present = present
	return !HasSplit(names[present[len(present)-1]])
}

// deal sorts all items by origin, given where each starts, and deals them back to their times.
func (s *tieSorter) deal(items []wheel.Item, starts []uint32) {
	s.byOrigin, s.placed = slices.Grow(s.byOrigin, len(items)), slices.Grow(s.placed, len(items))
	byOrigin, placed := s.byOrigin[:len(items)], s.placed[:len(items)]
	first, previous := 0, items[0].At
	for i, item := range items {
		if item.At != previous {
			first = i
		}
		start := &starts[originOf(item)]
		byOrigin[*start], previous = tiedRef{item.Ref, first}, item.At
		*start++
	}
	clear(placed)
	for _, tied := range byOrigin {
		items[tied.first+int(placed[tied.first])].Ref = tied.ref
		placed[tied.first]++
	}
}

// sortByValue follows sortByOrigin. It orders the items of each time that have no split.
func (h *Held[T]) sortByValue(items []wheel.Item) {
	names := h.origins.names
	compare := func(a, b wheel.Item) int {
		if order := h.compare(h.pages.tuple(slotOf(a)), h.pages.tuple(slotOf(b))); order != 0 {
			return order
		}
		return strings.Compare(names[originOf(a)], names[originOf(b)])
	}
	for end := 1; end < len(items); end++ {
		start := end - 1
		if items[start].At != items[end].At || HasSplit(names[originOf(items[start])]) {
			continue
		}
		for end < len(items) && items[end].At == items[start].At {
			end++
		}
		slices.SortFunc(items[start:end], compare)
	}
}
