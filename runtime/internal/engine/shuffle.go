package engine

import (
	"fmt"
	"math/rand/v2"
)

const (
	tableLength       = 8192 // at least
	tablePermutations = 64   // at least
	runLength         = 256  // about
)

// permutations holds, for each set of receivers, many random orders of it in a
// row. Senders share the rows, and only read them.
type permutations map[string][]uint16

// A permutationTable picks receivers for one sender. It reads a run of whole
// permutations from a random place, so counts differ by at most one at every
// moment, nothing repeats with a period, and a pick costs no random number.
type permutationTable struct {
	_         cacheLinePad
	at, end   int // of the current run
	rows      []uint16
	receivers int
	_         cacheLinePad
}

func (p permutations) newTable(among []uint16) *permutationTable {
	key, n := fmt.Sprint(among), len(among)
	if p[key] == nil {
		for range max(tablePermutations, tableLength/n) {
			rand.Shuffle(n, func(i, j int) { among[i], among[j] = among[j], among[i] })
			p[key] = append(p[key], among...)
		}
	}
	return &permutationTable{rows: p[key], receivers: n}
}

// pick returns the next receiver, if the current run has one.
func (t *permutationTable) pick() (receiver int, ok bool) {
	at := t.at
	if at >= t.end {
		return 0, false
	}
	t.at = at + 1
	return int(t.rows[at]), true
}

// peek returns what pick would, and skip then goes past that.
func (t *permutationTable) peek() (receiver int, ok bool) {
	if t.at >= t.end {
		return 0, false
	}
	return int(t.rows[t.at]), true
}

func (t *permutationTable) skip() {
	if t != nil {
		t.at++
	}
}

func (t *permutationTable) pickFromNewRun() int {
	run := max(runLength/t.receivers, 1)
	at := rand.IntN(len(t.rows)/t.receivers-run+1) * t.receivers
	t.at, t.end = at+1, at+run*t.receivers
	return int(t.rows[at])
}
