package checkpoint

// sectionBytes is about the size of a [Keyed] section. Cutting state up spares
// a snapshot from growing one huge buffer.
const sectionBytes = 1 << 20

// A KeyedWriter cuts a known number of entries into [Keyed] sections.
type KeyedWriter struct {
	add  func(Section)
	left int
	from int // what was left when the section began
}

// NewKeyedWriter returns a writer that gives add the sections without their names,
// and the data to append the first entry to.
func NewKeyedWriter(entries int, add func(Section)) (*KeyedWriter, []byte) {
	w := &KeyedWriter{add: add, left: entries}
	return w, w.begin()
}

// Next takes the data with one more entry, and returns the data to append the next to.
func (w *KeyedWriter) Next(data []byte) []byte {
	if w.left--; len(data) < sectionBytes && w.left > 0 {
		return data
	}
	return w.end(data)
}

func (w *KeyedWriter) begin() []byte {
	w.from = w.left
	return make([]byte, 0, min(sectionBytes+sectionBytes/16, 32*min(w.left, sectionBytes)))
}

func (w *KeyedWriter) end(data []byte) []byte {
	w.add(Section{Kind: Keyed, Count: w.from - w.left, Data: data})
	return w.begin()
}
