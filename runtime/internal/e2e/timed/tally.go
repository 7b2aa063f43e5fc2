package timed

// Add panics on a negative value.
func (t *Tally) Add(s Sample) {
	for _, value := range s.Values {
		if value < 0 {
			panic("a negative value")
		}
		t.Total += value
	}
}

// Merge counts its calls.
func (t *Tally) Merge(other *Tally) {
	t.Total, t.Merges = t.Total+other.Total, t.Merges+other.Merges+1
}
