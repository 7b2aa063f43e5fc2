package plan

import "github.com/zeebo/xxh3"

// Mix hashes words in their order, with the finalizer of SplitMix64.
func Mix(words ...uint64) (x uint64) {
	for _, word := range words {
		x = x*0x9e3779b97f4a7c15 + word + 0x632be59bd9b4e019
		x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
		x = (x ^ x>>27) * 0x94d049bb133111eb
		x ^= x >> 31
	}
	return x
}

// HashString makes a word of a string.
func HashString(s string) uint64 { return xxh3.HashString(s) }

// Dice are a stream of numbers that costs nothing to seed.
type Dice uint64

// Roll returns the next number.
func (d *Dice) Roll() uint64 {
	*d = Dice(Mix(uint64(*d)))
	return uint64(*d)
}

// Below returns a number from 0 to n-1.
func (d *Dice) Below(n int) int { return int(d.Roll() % uint64(n)) }

// OneIn is true once in n calls, on average.
func (d *Dice) OneIn(n int) bool { return d.Below(n) == 0 }

// Pick returns one of the choices.
func Pick[T any](d *Dice, choices ...T) T { return choices[d.Below(len(choices))] }

// some returns n of the choices, or all if there are fewer, in any order.
func some[T any](d *Dice, n int, choices ...T) []T {
	shuffled := make([]T, len(choices))
	for i, choice := range choices {
		j := d.Below(i + 1)
		shuffled[i], shuffled[j] = shuffled[j], choice
	}
	return shuffled[:min(n, len(shuffled))]
}
