package wire

import (
	"testing"

	"github.com/google/uuid"
)

func readsNoBytes[T any, P interface {
	*T
	UnmarshalBinary([]byte) error
}]() error {
	var d Decoder
	d.Reset([]byte{1})
	ReadCustom(&d, "T", func(p []byte) (v T, err error) { return v, P(&v).UnmarshalBinary(p) })
	return d.Finish()
}

func TestNoBytesAreTheZeroOnlyOfATypeThatWritesItSo(t *testing.T) {
	if err := readsNoBytes[uuid.NullUUID](); err != nil {
		t.Errorf("a NullUUID that is not valid: %v", err)
	}
	if readsNoBytes[uuid.UUID]() == nil {
		t.Error("a UUID of no bytes was read")
	}
}
