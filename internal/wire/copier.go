package wire

// maxScratch is the size of the largest buffer that a Copier keeps.
const maxScratch = 64 << 10

// A Copier copies byte slices, and values of custom types through their
// serializers. The zero value is ready to use.
type Copier struct {
	size    int
	err     error
	scratch []byte
	arena   arena
}

// Take returns the serialized size of the custom values copied since the last
// call, and the first error among them.
func (c *Copier) Take() (int, error) {
	size, err := c.size, c.err
	c.size, c.err = 0, nil
	return size, err
}

// Bytes returns a copy of src that has no spare capacity, and is nil if src is.
func (c *Copier) Bytes(src []byte) []byte {
	if src == nil {
		return nil
	}
	return c.arena.clone(src)
}

// CopyCustom returns what decode makes of the bytes that serialize yields.
// After an error, which [Copier.Take] reports, it returns the zero value.
func CopyCustom[T any](c *Copier, name string, serialize AppendFunc, decode func([]byte) (T, error)) T {
	var zero T
	if c.err != nil {
		return zero
	}
	var p []byte
	if p, c.err = AppendRaw(c.scratch[:0], name, serialize); c.err != nil {
		return zero
	}
	if cap(p) <= maxScratch {
		c.scratch = p
	}
	c.size += len(p)
	var v T
	if v, c.err = deserialize(name, c.arena.clone(p), decode); c.err != nil {
		return zero
	}
	return v
}
