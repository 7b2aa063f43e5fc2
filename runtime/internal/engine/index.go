package engine

// An Index finds the entries of keyed state.
type Index[K, V any] interface {
	// Fill comes first. It adds the entries so far, and later ones are from the same slabs.
	Fill(*slabs[K, V])
	Find(K) *entry[K, V]
	Add(*entry[K, V])
	Remove(*entry[K, V])
}

// An encodedIndex serves any key, by its key encoding.
type encodedIndex[K, V any] struct {
	*site
	appendKey func([]byte, K) ([]byte, error)
	buffer    []byte
	entries   map[string]*entry[K, V]
}

func (x *encodedIndex[K, V]) encode(key K) []byte {
	encoded, err := x.appendKey(x.buffer, key)
	if err != nil {
		x.fail(err)
	}
	x.buffer = reusable(encoded)
	return encoded
}

func (x *encodedIndex[K, V]) Find(key K) *entry[K, V] { return x.entries[string(x.encode(key))] }
func (x *encodedIndex[K, V]) Add(e *entry[K, V])      { x.entries[string(x.encode(e.key))] = e }
func (x *encodedIndex[K, V]) Remove(e *entry[K, V])   { delete(x.entries, string(x.encode(e.key))) }

func (x *encodedIndex[K, V]) Fill(entries *slabs[K, V]) {
	for e := range entries.all() {
		x.Add(e)
	}
}
