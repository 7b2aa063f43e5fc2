package wire

// A Copier copies values of custom types through their serializers.
type Copier struct {
	size int
	err  error
}

// Take returns the serialized size of the values copied since the last call,
// and the first error among them.
func (c *Copier) Take() (int, error) {
	size, err := c.size, c.err
	c.size, c.err = 0, nil
	return size, err
}
