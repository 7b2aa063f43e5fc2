package state

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/topoc-dev/topoc/internal/checkpoint"
)

// changes is how one stored state differs from what was last saved of it.
//
// Invariants:
//  1. The state's entries are the places that are saved, touched or both.
//  2. Unless it is stale, what was last saved has the keys of the saved places,
//     and the deleted keys. It has the right value where a place is not touched.
//  3. There are no more deleted keys than entries.
//
// Without checkpoints no place is ever saved, so no key is ever gathered.
type changes[K any] struct {
	marks    []*marks // by slab
	entries  int
	outdated int // saved entries that have been touched or deleted
	deleted  pile[K]
	isStale  bool                  // so the next save writes every entry
	group    [prefetchGroup]change // a field, because a local would escape
}

// marks has two bits for each place of a slab.
type marks struct {
	words        [64]struct{ touched, saved uint64 }
	touchedWords uint64 // a bit for each word that may have a touched place
}

// cover comes before any other use of a place.
func (c *changes[K]) cover(p place) {
	for int(p.slab) >= len(c.marks) {
		c.marks = append(c.marks, new(marks))
	}
}

// truncate forgets all but so many slabs. The others have no entries.
func (c *changes[K]) truncate(slabs int) {
	c.marks = slices.Delete(c.marks, min(slabs, len(c.marks)), len(c.marks))
}

// touch notes that an entry is new, or may have changed.
func (c *changes[K]) touch(p place) {
	if !c.isTouched(p) {
		c.touchAnew(p)
	}
}

func (c *changes[K]) isTouched(p place) bool {
	return c.marks[p.slab].words[p.word()].touched&p.bit() != 0
}

func (c *changes[K]) touchAnew(p place) {
	m := c.marks[p.slab]
	w := &m.words[p.word()]
	if w.touched, m.touchedWords = w.touched|p.bit(), m.touchedWords|1<<p.word(); w.saved&p.bit() != 0 {
		c.outdated++
	} else {
		c.entries++
	}
}

// restored notes a new entry that is as it was saved.
func (c *changes[K]) restored(p place) {
	c.marks[p.slab].words[p.word()].saved |= p.bit()
	c.entries++
}

// take removes the entry at a place, if it has one, and returns its marks.
func (c *changes[K]) take(p place) (touched, saved bool) {
	w := &c.marks[p.slab].words[p.word()]
	touched, saved = w.touched&p.bit() != 0, w.saved&p.bit() != 0
	w.touched, w.saved = w.touched&^p.bit(), w.saved&^p.bit()
	if touched || saved {
		c.entries--
	}
	if touched && saved {
		c.outdated--
	}
	return touched, saved
}

// remove notes that a place has no entry now.
func (c *changes[K]) remove(p place, key K) {
	if _, saved := c.take(p); saved && !c.isStale {
		c.deleted.push(key)
		c.outdated++
	}
	if c.deleted.len > c.entries { // so what is left is less to write
		c.deleted.empty(0)
		c.isStale = true
	}
}

func (c *changes[K]) move(from, to place) {
	touched, saved := c.take(from)
	if c.cover(to); saved {
		c.restored(to)
	}
	if touched {
		c.touchAnew(to)
	}
}

// A change is an entry to be written.
type change struct {
	place
	kind checkpoint.SectionKind
}

// save writes the changes, and forgets them. write is given the entries a group at a time.
func (c *changes[K]) save(j *checkpoint.Journal, appendKey func(K, []byte) ([]byte, error), write func([]change) error) error {
	if c.isStale {
		c.outdated = c.entries
	}
	all := j.Begin(c.entries, c.outdated)
	if !all {
		for key := range c.deleted.all() {
			data, err := appendKey(key, j.Buffer(checkpoint.Deleted))
			if err != nil {
				return err
			}
			j.Put(checkpoint.Deleted, data)
		}
	}
	c.deleted.empty(min(c.deleted.len, c.entries))
	c.outdated, c.isStale = 0, false
	n := 0
	for c.group[n] = range c.drain(all) {
		if n = (n + 1) % prefetchGroup; n == 0 {
			if err := write(c.group[:]); err != nil {
				return err
			}
		}
	}
	return write(c.group[:n])
}

// drain yields the touched entries, or all as new ones, and marks them as saved.
func (c *changes[K]) drain(all bool) iter.Seq[change] {
	return func(yield func(change) bool) {
		for slab, m := range c.marks {
			if all {
				m.touchAll()
			}
			for ; m.touchedWords != 0; m.touchedWords &= m.touchedWords - 1 {
				word := bits.TrailingZeros64(m.touchedWords)
				w := &m.words[word]
				for ; w.touched != 0; w.touched &= w.touched - 1 {
					entry := change{placeAt(slab, word, w.touched), checkpoint.Added}
					if w.saved&entry.bit() != 0 {
						entry.kind = checkpoint.Changed
					}
					if w.saved |= entry.bit(); !yield(entry) {
						return
					}
				}
			}
		}
	}
}

// touchAll marks every entry as one that has never been saved.
func (m *marks) touchAll() {
	for i, w := range &m.words {
		m.words[i].touched, m.words[i].saved = w.touched|w.saved, 0
	}
	m.touchedWords = ^uint64(0)
}
