package main

import "github.com/DataDog/sketches-go/ddsketch"

// A Sketch knows the percentiles of durations, in seconds, to within 1%. Its zero value is empty.
type Sketch struct{ dd *ddsketch.DDSketch }

func (s *Sketch) sketch() *ddsketch.DDSketch {
	if s.dd == nil {
		s.dd, _ = ddsketch.LogUnboundedDenseDDSketch(0.01) // any accuracy between 0 and 1 is valid
	}
	return s.dd
}

func (s *Sketch) Add(r Request) {
	_ = s.sketch().Add(r.Took.Seconds()) // every duration is in its range
}

func (s *Sketch) Merge(other *Sketch) {
	if other.dd != nil {
		_ = s.sketch().MergeWith(other.dd) // both have the same accuracy
	}
}

func (s *Sketch) AppendBinary(b []byte) ([]byte, error) {
	if s.dd != nil {
		s.dd.Encode(&b, false)
	}
	return b, nil
}

func (s *Sketch) UnmarshalBinary(b []byte) error {
	*s = Sketch{}
	return s.sketch().DecodeAndMergeWith(b)
}
