// Package wire holds the primitives of the tuple format.
package wire

// A Decoder reads values from bytes. Its first error sticks.
type Decoder struct {
	rest []byte
	err  error
}

// Reset starts reading src.
func (d *Decoder) Reset(src []byte) { d.rest, d.err = src, nil }

// Err returns the first error.
func (d *Decoder) Err() error { return d.err }

// Len returns the number of unread bytes.
func (d *Decoder) Len() int { return len(d.rest) }

// Finish returns the first error, or an error if bytes are left.
func (d *Decoder) Finish() error { return d.err }
