package connect

// A rank is a split's place in the order of reading by event time.
type rank struct {
	watermark int64
	isUnread  bool
	ticket    uint64 // so that equals take turns
}

func (r rank) isBefore(other rank) bool {
	switch {
	case r.watermark != other.watermark:
		return r.watermark < other.watermark
	case r.isUnread != other.isUnread:
		return r.isUnread
	}
	return r.ticket < other.ticket
}

// A rankHeap has its first in rank at index 0. An entry keeps the rank that it came with.
type rankHeap[P any] []ranked[P]

type ranked[P any] struct {
	rank  rank
	split *split[P]
}

func (h *rankHeap[P]) push(s *split[P]) {
	list := append(*h, ranked[P]{s.time.rank, s})
	for i := len(list) - 1; i > 0 && list[i].rank.isBefore(list[(i-1)/2].rank); i = (i - 1) / 2 {
		list[i], list[(i-1)/2] = list[(i-1)/2], list[i]
	}
	*h = list
}

func (h *rankHeap[P]) pop() *split[P] {
	list, last := *h, len(*h)-1
	first := list[0].split
	list[0], list[last] = list[last], ranked[P]{}
	list = list[:last]
	for i, child := 0, 1; child < last; i, child = child, 2*child+1 {
		if child+1 < last && list[child+1].rank.isBefore(list[child].rank) {
			child++
		}
		if !list[child].rank.isBefore(list[i].rank) {
			break
		}
		list[i], list[child] = list[child], list[i]
	}
	*h = list
	return first
}
