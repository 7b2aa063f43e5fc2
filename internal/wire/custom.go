package wire

import (
	"encoding"
	"encoding/binary"
	"fmt"
	"runtime/debug"
	"slices"
	"unsafe"
)

// An AppendFunc appends the serialized form of one custom value.
type AppendFunc = func(dst []byte) ([]byte, error)

// An absent custom value or array takes one byte of input however large its Go
// type is, so the memory for them all is limited to absentBase and
// absentPerByte for each byte of input.
const (
	absentBase    = 1 << 20
	absentPerByte = 64
)

// AppendPrefixed appends the number of bytes that serialize yields plus bias,
// and then those bytes. The type's name is for errors.
func AppendPrefixed(b []byte, bias uint64, name string, serialize AppendFunc) ([]byte, error) {
	// Most lengths take one byte, so leave room for that and make more if needed.
	start := len(b)
	b, err := AppendRaw(append(b, 0), name, serialize)
	if err != nil {
		return nil, err
	}
	var buf [binary.MaxVarintLen64]byte
	prefix := binary.AppendUvarint(buf[:0], uint64(len(b)-start-1)+bias)
	b[start] = prefix[0]
	return slices.Insert(b, start+1, prefix[1:]...), nil
}

// AppendRaw appends the bytes that serialize yields. The user's code is given
// only b's spare capacity, so a careless one cannot spoil earlier values.
func AppendRaw(b []byte, name string, serialize AppendFunc) ([]byte, error) {
	p, err := serialize(b[len(b):])
	if err != nil {
		return nil, fmt.Errorf("serializing %s: %w", name, err)
	}
	return append(b, p...), nil
}

// ReadCustom reads a value of the named custom type. The bytes given to decode
// are its own.
func ReadCustom[T any](d *Decoder, name string, decode func([]byte) (T, error)) T {
	var zero T
	p := d.Bytes()
	if p == nil {
		chargeAbsent(d, uint64(unsafe.Sizeof(zero)))
		return zero
	}
	v, err := deserialize(name, p, decode)
	if err != nil {
		d.Fail(err)
		return zero
	}
	return v
}

// zeroHasNoBytes is for a type such as uuid.NullUUID, which marshals its zero
// to no bytes and then refuses to unmarshal those.
func zeroHasNoBytes[T any]() bool {
	defer func() { _ = recover() }() // its zero may hold a nil that it does not expect
	zero, ok := any(new(T)).(encoding.BinaryMarshaler)
	if !ok {
		return false
	}
	p, err := zero.MarshalBinary()
	return err == nil && len(p) == 0
}

func chargeAbsent(d *Decoder, size uint64) {
	if d.absent += size; d.absent > absentBase+absentPerByte*uint64(len(d.src)) {
		d.Fail(ErrTooLarge)
	}
}

// deserialize calls the user's decoder, which may not be ready for damaged bytes.
func deserialize[T any](name string, p []byte, decode func([]byte) (T, error)) (v T, err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case error:
			err = fmt.Errorf("panic: %w\n\n%s", r, debug.Stack())
		default:
			err = fmt.Errorf("panic: %v\n\n%s", r, debug.Stack())
		}
		if err != nil {
			err = fmt.Errorf("deserializing %s: %w", name, err)
		}
	}()
	if v, err = decode(p); err != nil && len(p) == 0 && zeroHasNoBytes[T]() {
		return *new(T), nil
	}
	return v, err
}
