package link

import (
	"fmt"
	"sync"
	"testing"
)

// BenchmarkLink sends 8-byte tuples from one goroutine to another. An operation is one tuple on each link.
func BenchmarkLink(b *testing.B) {
	for _, links := range []int{1, 2, 8} {
		b.Run(fmt.Sprint("links=", links), func(b *testing.B) {
			const last = 0
			var draining sync.WaitGroup
			draining.Add(links)
			s, outlets := newSink(links, func(n uint64, _ SenderID) {
				if n == last {
					draining.Done()
				}
			})
			defer s.start()()
			b.ReportAllocs()
			for b.Loop() {
				for i := range outlets {
					outlets[i].Push(1, 0)
				}
			}
			for i := range outlets {
				outlets[i].Push(last, 0)
			}
			draining.Wait()
		})
	}
}
