package nexmark

import "fmt"

// A row is the hash of the fields so far.
type row uint64

func (r row) num(v int64) row { return row(mix(uint64(r) + uint64(v))) }

func (r row) str(s string) row {
	for i := range len(s) {
		r = r*31 + row(s[i])
	}
	return r.num(0)
}

func (r *Result) add(hash row) {
	r.Rows++
	r.Checksum += uint64(hash)
}

// Check returns an error unless r equals want.
func (r Result) Check(want Result) error {
	if r != want {
		return fmt.Errorf("got %d rows with the checksum %016x, want %d with %016x", r.Rows, r.Checksum, want.Rows, want.Checksum)
	}
	return nil
}
