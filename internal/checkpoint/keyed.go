package checkpoint

// sectionBytes is about the size of a [Keyed] section. Cutting state up spares
// a snapshot from growing one huge buffer.
const sectionBytes = 1 << 20

// A KeyedWriter cuts a known number of entries into [Keyed] sections.
type KeyedWriter struct {
	add         func(Section)
	data        []byte
	count, left int
}

// NewKeyedWriter returns a writer that gives add the sections without their names.
func NewKeyedWriter(entries int, add func(Section)) KeyedWriter {
	return KeyedWriter{add: add, left: entries}
}

// Begin returns the section so far, for one entry to be appended.
func (w *KeyedWriter) Begin() []byte {
	if w.data == nil {
		w.data = make([]byte, 0, min(sectionBytes+sectionBytes/16, 32*min(w.left, sectionBytes)))
	}
	return w.data
}

// End takes the section back with that entry.
func (w *KeyedWriter) End(data []byte) {
	if w.data, w.count, w.left = data, w.count+1, w.left-1; len(data) >= sectionBytes || w.left == 0 {
		w.add(Section{Kind: Keyed, Count: w.count, Data: data})
		w.data, w.count = nil, 0
	}
}
