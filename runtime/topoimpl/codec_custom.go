package topoimpl

import "github.com/topoc-dev/topoc/internal/wire"

// An AppendFunc appends the serialized form of one custom value, as its
// AppendBinary method does.
type AppendFunc = wire.AppendFunc

// Marshaled adapts a value's MarshalBinary method.
func Marshaled(marshal func() ([]byte, error)) AppendFunc {
	return func(dst []byte) ([]byte, error) {
		p, err := marshal()
		return append(dst, p...), err
	}
}

// Serialized adapts a value and its serializer's Append method.
func Serialized[T any](v T, serialize func([]byte, T) ([]byte, error)) AppendFunc {
	return func(dst []byte) ([]byte, error) { return serialize(dst, v) }
}

// AppendCustom appends a value of the named custom type after its count.
func AppendCustom(b []byte, name string, serialize AppendFunc) ([]byte, error) {
	return wire.AppendPrefixed(b, 1, name, serialize)
}

// ReadCustom reads a value of the named custom type. An error or panic in
// decode becomes d's error.
func ReadCustom[T any](d *Decoder, name string, decode func([]byte) (T, error)) T {
	return wire.ReadCustom(d, name, decode)
}

// CopyCustom copies a value of the named custom type through its serialized
// form. An error becomes c's error.
func CopyCustom[T any](c *Copier, name string, serialize AppendFunc, decode func([]byte) (T, error)) T {
	return wire.CopyCustom(c, name, serialize, decode)
}
