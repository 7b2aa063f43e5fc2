package topoimpl

import (
	"encoding"
	"iter"
)

// The functions in this file are for a type that generated code cannot name,
// since another package keeps it private. They infer it from a value.

type integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

type number interface{ integer | ~float32 | ~float64 }

// SetNumber sets *p to v, which is of its underlying type.
func SetNumber[T, U number](p *T, v U) { *p = T(v) }

// SetString sets *p to v.
func SetString[T ~string](p *T, v string) { *p = T(v) }

// SetBool sets *p to v.
func SetBool[T ~bool](p *T, v bool) { *p = T(v) }

// Clear sets *p to the zero value.
func Clear[T any](p *T) {
	var zero T
	*p = zero
}

// NewLike returns a pointer to a new zero value.
func NewLike[T any](*T) *T { return new(T) }

// EmptyLike returns a map with room for the entries of m, or nil if m is nil.
func EmptyLike[M ~map[K]V, K comparable, V any](m M) M {
	if m == nil {
		return nil
	}
	return make(M, len(m))
}

// KeyListLike is [KeyList].
func KeyListLike[E any](r *KeyReader, _ []E) []E { return KeyList[E](r) }

// ReadElements is [ReadList]. It sets *list, and yields each element for the caller to read into.
func ReadElements[S ~[]E, E any](d *Decoder, size int, list *S) iter.Seq[*E] {
	return func(yield func(*E) bool) {
		var element *E
		more := true
		*list = ReadList(d, size, func() E {
			if element == nil {
				element = new(E)
			}
			more = more && yield(element)
			return *element
		})
	}
}

// Unmarshaler returns the deserializer of a custom type T.
func Unmarshaler[T any, P interface {
	*T
	encoding.BinaryUnmarshaler
}](P) func([]byte) (T, error) {
	return func(src []byte) (v T, err error) {
		err = P(&v).UnmarshalBinary(src)
		return v, err
	}
}

// PointerUnmarshaler returns the deserializer of a custom type *T. unmarshal
// takes it as the interface I.
func PointerUnmarshaler[T, I any](_ *T, unmarshal func([]byte, I) error) func([]byte) (*T, error) {
	return func(src []byte) (*T, error) {
		p := new(T)
		return p, unmarshal(src, any(p).(I))
	}
}

// UnmarshalBinary is for [PointerUnmarshaler].
func UnmarshalBinary(src []byte, v encoding.BinaryUnmarshaler) error { return v.UnmarshalBinary(src) }

// CompareElements is slices.CompareFunc for lists of m and n elements.
func CompareElements(m, n int, compare func(i int) int) int {
	for i := range min(m, n) {
		if c := compare(i); c != 0 {
			return c
		}
	}
	return m - n
}

// ComparePresent is [CompareOptionals]. It calls compare if neither is nil.
func ComparePresent[T any](a, b *T, compare func() int) int {
	return CompareOptionals(a, b, func(_, _ *T) int { return compare() })
}
