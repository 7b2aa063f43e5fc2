package topoimpl

import (
	"cmp"
	"encoding/binary"
	"strings"
	"time"
)

// A Packer is for keys of a type V that == cannot compare, such as a list. A
// window or a join holds such a key packed: as the string of its key encoding.
type Packer[V any] struct {
	AppendKey func([]byte, V) ([]byte, error)
	// ReadKey undoes AppendKey. Only Unpack and Append need it.
	ReadKey func(*V, *KeyReader)
	// Codec is the tuple format, in which checkpoints have the keys.
	Codec Codec[V]
}

// Pack panics with a serializer's error.
func (p *Packer[V]) Pack(key V) string {
	s := borrowScratch()
	defer s.release()
	s.fill(p.AppendKey(s.bytes, key))
	return string(s.bytes)
}

// AddTo is set.Add(p.Pack(key)), but allocates only for a key that is new.
func (p *Packer[V]) AddTo(set *Set[string], key V) {
	s := borrowScratch()
	defer s.release()
	s.fill(p.AppendKey(s.bytes, key))
	if _, ok := (*set)[string(s.bytes)]; !ok {
		set.Add(string(s.bytes))
	}
}

// Unpack returns one and the same value for all the keys that pack alike: its
// times are in UTC, its zeros positive, and its empty lists nil.
func (p *Packer[V]) Unpack(packed string) (V, error) {
	var key V
	r := KeyReader{rest: packed}
	p.ReadKey(&key, &r)
	return key, r.err
}

// Append appends a packed key in the tuple format.
func (p *Packer[V]) Append(packed string, b []byte) ([]byte, error) {
	key, err := p.Unpack(packed)
	if err != nil {
		return nil, err
	}
	return p.Codec.Append(key, b)
}

// Decode undoes [Packer.Append].
func (p *Packer[V]) Decode(packed *string, d *Decoder) {
	var key V
	if p.Codec.Decode(&key, d); d.Err() != nil {
		return
	}
	b, err := p.AppendKey(nil, key)
	if err != nil {
		d.Fail(err)
	}
	*packed = string(b)
}

// A KeyReader reads a key encoding that this process has made, and so trusts it.
type KeyReader struct {
	rest string
	err  error // of the first deserializer that failed
}

func (r *KeyReader) next(n int) string {
	s := r.rest[:n]
	r.rest = r.rest[n:]
	return s
}

// Word undoes [AppendWord].
func (r *KeyReader) Word() uint64 { return binary.LittleEndian.Uint64([]byte(r.next(8))) }

// Time reads the two words of a time.
func (r *KeyReader) Time() time.Time { return time.Unix(int64(r.Word()), int64(r.Word())).UTC() }

// Present reads the first byte of an optional.
func (r *KeyReader) Present() bool { return r.next(1)[0] != 0 }

func (r *KeyReader) length() int {
	n, size := binary.Uvarint([]byte(r.rest[:min(len(r.rest), binary.MaxVarintLen64)]))
	r.next(size)
	return int(n)
}

// SkipLength passes over the length of an array.
func (r *KeyReader) SkipLength() { r.length() }

// Text reads a length, and then so many bytes.
func (r *KeyReader) Text() string { return r.next(r.length()) }

// Tail reads the bytes that end a key, which have no length.
func (r *KeyReader) Tail() string { return r.next(len(r.rest)) }

// KeyList reads the length of a list, and returns that many zero elements, or nil.
func KeyList[E any](r *KeyReader) []E {
	if n := r.length(); n > 0 {
		return make([]E, n)
	}
	return nil
}

// KeyBytes returns the bytes of a key's field, or nil if there are none.
func KeyBytes(text string) []byte { return append([]byte(nil), text...) }

// KeyCustom deserializes a value of the named custom type. An error or panic in decode becomes r's error.
func KeyCustom[T any](r *KeyReader, name, text string, decode func([]byte) (T, error)) T {
	var d Decoder
	d.Reset(append(AppendCount(nil, len(text), false), text...))
	v := ReadCustom(&d, name, decode)
	r.err = cmp.Or(r.err, d.Err())
	return v
}

// KeyPointer is [KeyCustom] for a pointer. It undoes [NotNil].
func KeyPointer[T any](r *KeyReader, name, text string, decode func([]byte) (*T, error)) *T {
	if text == NilKey {
		return nil
	}
	return KeyCustom(r, name, strings.TrimPrefix(text, NilKey), decode)
}
