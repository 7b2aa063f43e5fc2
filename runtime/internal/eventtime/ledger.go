package eventtime

import "github.com/topoc-dev/topoc/internal/checkpoint"

// A Begin starts a Save, as [checkpoint.Journal.Begin] does. If it returns true, the Save gives
// every entry as added. Otherwise it gives what has become of the entries since the last Save, deletions first.
type Begin = func(entries, outdated int) (all bool)

// A ledger counts what has become of the entries of the last Save.
//
// Its owner notes changes only while it is open: from a Save until a removal leaves half of
// the saved entries outdated. The next Save then gives all, which is at most twice the changes.
// So nothing is gathered without checkpoints, and what was gathered goes when the entries do.
type ledger struct {
	saved    int // 0 unless it is open
	outdated int // saved entries that were changed or removed
}

func (l *ledger) isOpen() bool { return l.saved > 0 }

// remove counts saved entries that go, and that had not been changed. It reports whether the ledger is still open.
func (l *ledger) remove(entries int) bool {
	if l.outdated += entries; 2*l.outdated >= l.saved {
		*l = ledger{}
	}
	return l.isOpen()
}

func (l *ledger) begin(begin Begin, entries int) (all bool) {
	outdated := l.outdated
	if !l.isOpen() {
		outdated = entries
	}
	*l = ledger{saved: entries}
	return begin(entries, outdated)
}

// A listLedger is a [ledger] of entries in lists, each of which only grows until it goes as a whole.
type listLedger struct {
	ledger
	touched []*listMarks // of the lists that have new or changed entries
}

// listMarks say how one list differs from the last Save. The zero value is that of a new list.
type listMarks struct {
	place    int // in the ledger's touched, from 1
	saved    int // the first so many entries
	changed  bitSet
	outdated int   // the members of changed
	at       int64 // the time by which the owner finds the list
}

// isNews reports whether the use of an entry has yet to be noted.
func (m *listMarks) isNews(i int) bool { return m.place == 0 || i < m.saved && !m.changed.has(uint(i)) }

// touch has the next Save look at a list.
func (l *listLedger) touch(m *listMarks, at int64) {
	if m.place == 0 {
		l.touched = append(l.touched, m)
		m.place, m.at = len(l.touched), at
	}
}

// change notes the use of an entry, and reports whether that has outdated a saved one.
func (l *listLedger) change(m *listMarks, at int64, i int) bool {
	if l.touch(m, at); !m.isNews(i) {
		return false
	}
	m.changed.add(uint(i))
	m.outdated++
	l.outdated++
	return true
}

// forget clears the marks of a list that goes.
func (l *listLedger) forget(m *listMarks) {
	if m.place > 0 {
		last := len(l.touched) - 1
		l.touched[last].place, l.touched[m.place-1] = m.place, l.touched[last]
		if l.touched[last], l.touched = nil, l.touched[:last]; last == 0 {
			l.touched = nil
		}
	}
	*m = listMarks{}
}

// removeList forgets a list, and returns how many of its first entries the next Save is to delete.
func (l *listLedger) removeList(m *listMarks) (deleted int) {
	if l.remove(m.saved - m.outdated) {
		deleted = m.saved
	}
	l.forget(m)
	return deleted
}

// rewind has the Save that has begun give all of a list.
func (l *listLedger) rewind(m *listMarks, at int64) {
	*m = listMarks{place: m.place, at: at}
	l.touch(m, at)
}

// takeTouched returns the lists to save.
func (l *listLedger) takeTouched() (touched []*listMarks) {
	touched, l.touched = l.touched, nil
	return touched
}

// save gives put the changed and the new entries of a list from takeTouched.
func (m *listMarks) save(entries int, put func(kind checkpoint.SectionKind, i int)) {
	m.changed.each(func(i uint) { put(checkpoint.Changed, int(i)) })
	m.changed.clear()
	for i := m.saved; i < entries; i++ {
		put(checkpoint.Added, i)
	}
	m.place, m.saved, m.outdated = 0, entries, 0
}

// A slotLedger is a [ledger] of entries in slots that are used again. An entry's number is its slot,
// so one that takes the place of a saved entry is a change of that.
type slotLedger struct {
	ledger
	isSaved []bool
	touched bitSet
}

// touch notes that a slot was filled, changed or emptied. The ledger is open.
func (l *slotLedger) touch(slot uint32) {
	if l.touched.has(uint(slot)) {
		return
	}
	if l.touched.add(uint(slot)); int(slot) < len(l.isSaved) && l.isSaved[slot] && !l.remove(1) {
		*l = slotLedger{}
	}
}

func (l *slotLedger) save(begin Begin, entries, slots int, isLive func(slot uint) bool, put func(kind checkpoint.SectionKind, slot uint)) {
	if l.begin(begin, entries) {
		l.isSaved, l.touched = make([]bool, slots), bitSet{}
		for slot := range uint(slots) {
			if l.isSaved[slot] = isLive(slot); l.isSaved[slot] {
				put(checkpoint.Added, slot)
			}
		}
		return
	}
	l.isSaved = append(l.isSaved, make([]bool, slots-len(l.isSaved))...)
	l.touched.each(func(slot uint) {
		if l.isSaved[slot] && !isLive(slot) {
			l.isSaved[slot] = false
			put(checkpoint.Deleted, slot)
		}
	})
	l.touched.each(func(slot uint) {
		if l.isSaved[slot] {
			put(checkpoint.Changed, slot)
		} else if l.isSaved[slot] = isLive(slot); l.isSaved[slot] {
			put(checkpoint.Added, slot)
		}
	})
	l.touched.clear()
}
