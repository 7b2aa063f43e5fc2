package state

import (
	"iter"
	"slices"
)

const pileChunk = 1024

// A pile is a list that grows without copying what it has. The zero value is empty.
type pile[T any] struct {
	chunks [][]T
	len    int
}

func (p *pile[T]) push(element T) {
	i := p.len / pileChunk
	if i == len(p.chunks) {
		p.chunks = append(p.chunks, make([]T, 0, min(p.len, pileChunk)))
	}
	p.chunks[i] = append(p.chunks[i], element)
	p.len++
}

func (p *pile[T]) all() iter.Seq[T] {
	return func(yield func(T) bool) {
		for _, chunk := range p.chunks {
			for _, element := range chunk {
				if !yield(element) {
					return
				}
			}
		}
	}
}

// empty removes all elements, and keeps room for about so many.
func (p *pile[T]) empty(room int) {
	if kept := room/pileChunk + 1; kept < len(p.chunks) {
		p.chunks = slices.Clone(p.chunks[:kept])
	}
	for i, chunk := range p.chunks {
		clear(chunk)
		p.chunks[i] = chunk[:0]
	}
	p.len = 0
}
