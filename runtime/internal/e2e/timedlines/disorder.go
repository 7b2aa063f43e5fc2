package timedlines

import (
	"fmt"
	"math/rand/v2"
)

// Disordered returns n tuples with many ties, of which some are up to 6 s behind. Their
// texts fall, so an order by value is not the split's.
func Disordered(seed uint64, n int) []string {
	random, lines := rand.New(rand.NewPCG(seed, 1)), make([]string, n)
	for i := range lines {
		second := 100 + i/4
		if random.IntN(5) == 0 {
			second -= random.IntN(7)
		}
		lines[i] = Line(second, fmt.Sprintf("%07d/%d", n-i, seed))
	}
	return lines
}
