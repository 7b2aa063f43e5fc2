package engine

// An Index finds the entries of keyed state.
type Index[K, V any] interface {
	find(K) *entry[K, V]
	add(*entry[K, V])
	remove(K)
}

// NativeIndex is for keys that Go's == finds equal exactly when their key
// encodings are: not floats, times, pointers, slices or custom types.
func NativeIndex[K comparable, V any](size int) Index[K, V] { return make(nativeIndex[K, V], size) }

type nativeIndex[K comparable, V any] map[K]*entry[K, V]

func (x nativeIndex[K, V]) find(key K) *entry[K, V] { return x[key] }
func (x nativeIndex[K, V]) add(e *entry[K, V])      { x[e.key] = e }
func (x nativeIndex[K, V]) remove(key K)            { delete(x, key) }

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

func (x *encodedIndex[K, V]) find(key K) *entry[K, V] { return x.entries[string(x.encode(key))] }
func (x *encodedIndex[K, V]) add(e *entry[K, V])      { x.entries[string(x.encode(e.key))] = e }
func (x *encodedIndex[K, V]) remove(key K)            { delete(x.entries, string(x.encode(key))) }
