package nexmark

import "strconv"

// base is the time of the first event. Times are in Unix milliseconds.
const base = 1_700_000_000_000

// A round has a person, 3 auctions and 46 bids, in that order.
const roundLength = 50

// The kinds of event.
const (
	person = iota
	auction
	bid
)

var (
	states  = [...]string{"AZ", "CA", "ID", "OR", "WA", "WY"}
	cities  = numbered("city", 10)
	names   = numbered("name", 100)
	decades = [...]int64{100, 1e3, 1e4, 1e5, 1e6, 1e7}
)

func numbered(prefix string, n int) []string {
	s := make([]string, n)
	for i := range s {
		s[i] = prefix + strconv.Itoa(i)
	}
	return s
}

// mix is SplitMix64.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// pick returns one of event n's random numbers, which is below bound.
func pick(n, draw, bound int64) int64 {
	return int64(mix(uint64(8*n+draw)) >> 32 * uint64(bound) >> 32)
}

// recent picks one of the span ids up to last, or of the ten after it.
func recent(n, draw, last, span int64) int64 {
	first := max(last-span+1, 0)
	return first + pick(n, draw, last-first+11)
}

// An event's person is a person's id, a seller or a bidder.
type event struct {
	kind                                   int
	time, person, auction, category, price int64
	name, city, state                      string
}

// set makes e event number n. Fields that its kind lacks keep their old values.
func (e *event) set(n int64) {
	round, slot := n/roundLength, n%roundLength
	e.time = base + n/10
	switch {
	case slot == 0:
		e.kind, e.person = person, 1000+round
		e.name, e.city, e.state = names[pick(n, 0, 100)], cities[pick(n, 1, 10)], states[pick(n, 2, 6)]
	case slot < 4:
		e.kind, e.auction, e.person = auction, 1000+3*round+slot-1, 1000+round/100*100
		if pick(n, 0, 4) == 0 {
			e.person = 1000 + recent(n, 1, round, 1000)
		}
		e.category = 10 + pick(n, 2, 5)
	default:
		last, decade := 3*round+2, decades[pick(n, 4, 6)]
		e.kind, e.auction, e.person = bid, 1000+last/100*100, 1000+round/100*100+1
		if pick(n, 0, 2) == 0 {
			e.auction = 1000 + recent(n, 1, last, 101)
		}
		if pick(n, 2, 4) == 0 {
			e.person = 1000 + recent(n, 3, round, 1000)
		}
		e.price = decade + pick(n, 5, 9*decade)
	}
}
