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
	run       []uint16
	at        int
	stride    int // 0 for one receiver, whose run never ends
	rows      []uint16
	receivers int
}

func (p permutations) newTable(among []uint16) permutationTable {
	if len(among) == 1 {
		return permutationTable{run: among}
	}
	key, n := fmt.Sprint(among), len(among)
	if p[key] == nil {
		for range max(tablePermutations, tableLength/n) {
			rand.Shuffle(n, func(i, j int) { among[i], among[j] = among[j], among[i] })
			p[key] = append(p[key], among...)
		}
	}
	return permutationTable{stride: 1, rows: p[key], receivers: n}
}

// pick returns the next receiver, if the current run has one.
func (t *permutationTable) pick() (receiver int, ok bool) {
	at := t.at
	if uint(at) >= uint(len(t.run)) {
		return 0, false
	}
	receiver, t.at = int(t.run[at]), at+t.stride
	return receiver, true
}

// peek returns what pick would, and skip then goes past that.
func (t *permutationTable) peek() (receiver int, ok bool) {
	if uint(t.at) >= uint(len(t.run)) {
		return 0, false
	}
	return int(t.run[t.at]), true
}

func (t *permutationTable) skip() { t.at += t.stride }

func (t *permutationTable) pickFromNewRun() int {
	run := max(runLength/t.receivers, 1)
	at := rand.IntN(len(t.rows)/t.receivers-run+1) * t.receivers
	t.run, t.at = t.rows[at:at+run*t.receivers], 1
	return int(t.rows[at])
}
