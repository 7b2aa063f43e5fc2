package engine

import (
	"fmt"
	"math/rand/v2"
)

const (
	deckCards  = 8192 // at least
	deckRounds = 64   // at least
	handCards  = 256  // about
)

// decks holds, for each set of receivers, a table of many rounds: each round
// is the set in a random order. Senders share the tables, and only read them.
type decks map[string][]uint16

// A dealer picks receivers for one sender. It deals a run of whole rounds from
// a random place in the deck, so counts differ by at most one at every moment,
// nothing repeats with a period, and a pick costs no random number.
type dealer struct {
	_     cacheLinePad
	hand  []uint16
	dealt int
	deck  []uint16
	round int
	_     cacheLinePad
}

func (d decks) newDealer(among []uint16) *dealer {
	key, round := fmt.Sprint(among), len(among)
	if d[key] == nil {
		for range max(deckRounds, deckCards/round) {
			rand.Shuffle(round, func(i, j int) { among[i], among[j] = among[j], among[i] })
			d[key] = append(d[key], among...)
		}
	}
	return &dealer{deck: d[key], round: round}
}

func (d *dealer) next() int {
	if d.dealt >= len(d.hand) {
		d.draw()
	}
	d.dealt++
	return int(d.hand[d.dealt-1])
}

func (d *dealer) draw() {
	rounds := max(handCards/d.round, 1)
	first := rand.IntN(len(d.deck)/d.round - rounds + 1)
	d.hand, d.dealt = d.deck[first*d.round:][:rounds*d.round], 0
}
