package eventtime

import (
	"slices"
	"strings"

	"github.com/topoc-dev/topoc/runtime/internal/wheel"
)

const (
	// fewTies is how many tuples, or origins, are quickest to compare one by one.
	fewTies = 8
	// maxPooledTies keeps the memory for a great many tuples of one time out of the pool.
	maxPooledTies = 1 << 17
)

// sortTies orders the tuples of each time, which the wheel gives as they arrived.
func (h *Held[T]) sortTies(items []wheel.Item) {
	for end := 1; end < len(items); end++ {
		start := end - 1
		if items[start].At != items[end].At {
			continue
		}
		for end < len(items) && items[end].At == items[start].At {
			end++
		}
		if ties := items[start:end]; len(ties) <= fewTies {
			slices.SortStableFunc(ties, h.compareTies)
		} else {
			h.sortManyTies(ties)
		}
	}
}

func (h *Held[T]) compareTies(a, b wheel.Item) int {
	x, y := h.pages.origin(a.Ref), h.pages.origin(b.Ref)
	if x == "" && y == "" {
		return h.compareValues(a, b)
	}
	return compareOrigins(x, y)
}

func (h *Held[T]) compareValues(a, b wheel.Item) int {
	return h.compare(h.pages.tuple(a.Ref), h.pages.tuple(b.Ref))
}

func compareOrigins(a, b string) int {
	if a == "" || b == "" {
		return len(b) - len(a)
	}
	return strings.Compare(a, b)
}

func (h *Held[T]) sortManyTies(ties []wheel.Item) {
	s := h.ties
	for start, end := 0, 0; start < len(ties); start = end {
		origin := h.pages.origin(ties[start].Ref)
		for end++; end < len(ties) && h.pages.origin(ties[end].Ref) == origin; {
			end++
		}
		s.addStretch(origin, end-start)
	}
	slices.SortFunc(s.sortByOrigin(ties), h.compareValues)
}

// A tieSorter is a counting sort by origin, which compares each origin and not each tuple.
type tieSorter struct {
	ready     []wheel.Item
	unsorted  []wheel.Item
	stretches []stretch
	groups    []originGroup
	numbers   map[string]int // of the groups after the first few
	ranking   []int
}

// A stretch is some neighbouring tuples of one group.
type stretch struct{ group, count int }

type originGroup struct {
	origin       string
	count, start int
}

func (s *tieSorter) addStretch(origin string, count int) {
	group := s.groupOf(origin)
	s.groups[group].count += count
	s.stretches = append(s.stretches, stretch{group, count})
}

func (s *tieSorter) groupOf(origin string) int {
	for i := range min(len(s.groups), fewTies) {
		if s.groups[i].origin == origin {
			return i
		}
	}
	if len(s.groups) >= fewTies {
		if i, ok := s.numbers[origin]; ok {
			return i
		}
		if s.numbers == nil {
			s.numbers = map[string]int{}
		}
		s.numbers[origin] = len(s.groups)
	}
	s.ranking = append(s.ranking, len(s.groups))
	s.groups = append(s.groups, originGroup{origin: origin})
	return len(s.groups) - 1
}

// sortByOrigin sorts the tuples whose stretches were added, and returns those that have no origin.
func (s *tieSorter) sortByOrigin(ties []wheel.Item) (rest []wheel.Item) {
	slices.SortFunc(s.ranking, func(a, b int) int { return compareOrigins(s.groups[a].origin, s.groups[b].origin) })
	start := 0
	for _, i := range s.ranking {
		group := &s.groups[i]
		if group.origin == "" {
			rest = ties[start:]
		}
		group.start, start = start, start+group.count
	}
	if len(s.groups) > 1 {
		s.unsorted = append(s.unsorted[:0], ties...)
		from := s.unsorted
		for _, stretch := range s.stretches {
			group := &s.groups[stretch.group]
			group.start += copy(ties[group.start:], from[:stretch.count])
			from = from[stretch.count:]
		}
	}
	if len(s.groups) > fewTies {
		for _, group := range s.groups[fewTies:] {
			delete(s.numbers, group.origin) // clear would take as long as the map has ever been large
		}
	}
	s.stretches, s.groups, s.ranking = s.stretches[:0], s.groups[:0], s.ranking[:0]
	return rest
}
