package model

import (
	"encoding/json"
	"math"
	"time"

	"github.com/google/uuid"

	"github.com/topoc-dev/topoc/runtime/internal/e2e/gostructs/model/internal/grade"
)

// A Flag is a named boolean.
type Flag bool

// A Level is a named byte.
type Level uint8

// A Ratio is a named float.
type Ratio float32

// Celsius is a named double.
type Celsius float64

// A Name is a named string.
type Name string

// A Digest is a named array.
type Digest [4]byte

// Names is a named slice.
type Names []Name

// Scores is a named map.
type Scores map[Name]uint

// A Moment is a named pointer.
type Moment *time.Time

// A Blob is declared immutable.
type Blob []byte

// A Pair is generic.
type Pair[T any] struct{ First, Second T }

// A Cell is a map's key.
type Cell struct{ Row int8 }

// A Cache has nothing that travels.
type Cache struct {
	Hits *int `topo:"-"`
}

// Scalars has a field of each named sort.
type Scalars struct {
	Flag    Flag
	Level   Level
	Ratio   Ratio
	Celsius Celsius
	Int     int
	Uint    uint
	Name    Name
}

// Lists has slices, arrays and pointers.
type Lists struct {
	Digest  Digest
	Corners [2]int16
	Grid    [][2]string
	Levels  []Level
	Names   Names
	Raw     json.RawMessage
	Twice   **Name
	IDs     []uuid.UUID
	Nothing []struct{}
}

// Maps has the keys that sort in each way.
type Maps struct {
	Scores   Scores
	ByFlag   map[Flag]string
	ByID     map[uuid.UUID][]string
	ByFloat  map[float64]*int8
	ByDigest map[Digest]struct{}
	ByCell   map[Cell]bool
}

// Vast has arrays that are far larger than a count.
type Vast struct {
	Pages  [][1 << 16]byte
	Volume *[1 << 10][1 << 14]byte
}

type (
	state  int
	label  string
	toggle bool
	part   struct {
		State state
		Tags  []label
		Spare *int `topo:"-"`
	}
	token struct{ n byte }
)

func (t token) MarshalBinary() ([]byte, error) { return []byte{t.n}, nil }

func (t *token) UnmarshalBinary(b []byte) error {
	t.n = b[0]
	return nil
}

// Private has fields whose types other packages cannot name.
type Private struct {
	State  state
	Toggle toggle
	Grade  grade.Grade
	Part   part
	Parts  [][]part
	Maybe  *part
	Token  token
}

// A Sample has all that a Go struct may hold.
type Sample struct {
	At      time.Time
	Scalars Scalars
	Lists   Lists
	Maps    Maps
	Vast    Vast
	Private Private
	ByLabel map[label]part
	Blob    Blob
	Moment  Moment
	Pair    Pair[Name]
	Caches  []Cache
	Cache   Cache
	Inner   struct{ Items map[string]*Item }
}

// NewSample returns a sample that shares no memory with another. Its fields
// that do not travel are set only if withSkipped is.
func NewSample(withSkipped bool) Sample {
	item := Item{SKU: "tea", Count: math.MinInt}
	var spare *int
	if withSkipped {
		item, spare = item.WithNote("private"), new(7)
	}
	newPart := func(s state) part { return part{State: s, Tags: []label{"new", ""}, Spare: spare} }
	s := Sample{
		At:      time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC),
		Scalars: Scalars{Flag: true, Level: 200, Ratio: 0.5, Celsius: -3.25, Int: -2, Uint: math.MaxUint, Name: "Köln"},
		Lists: Lists{
			Digest: Digest{1, 2, 3, 4}, Corners: [2]int16{-1, 1}, Grid: [][2]string{{"a", "b"}, {}}, Levels: []Level{3, 255},
			Names: Names{"x"}, Raw: json.RawMessage(`{}`), Twice: new(new(Name("deep"))),
			IDs: []uuid.UUID{{1}, {15: 2}}, Nothing: make([]struct{}, 2),
		},
		Maps: Maps{
			Scores: Scores{"b": 2, "a": 1}, ByFlag: map[Flag]string{true: "yes", false: "no"},
			ByID:    map[uuid.UUID][]string{{3}: {"c"}, {1}: nil, {2}: {}},
			ByFloat: map[float64]*int8{-1.5: new(int8(1)), 2: nil}, ByDigest: map[Digest]struct{}{{2}: {}, {1}: {}},
			ByCell: map[Cell]bool{{Row: 1}: true, {Row: -1}: false},
		},
		Private: Private{State: -4, Toggle: true, Grade: 6, Part: newPart(1), Parts: [][]part{nil, {newPart(2), newPart(3)}}, Maybe: new(newPart(4)), Token: token{8}},
		ByLabel: map[label]part{"two": newPart(2), "one": newPart(1)},
		Blob:    Blob("fixed"), Pair: Pair[Name]{"left", "right"}, Caches: []Cache{{spare}}, Cache: Cache{spare},
	}
	s.Moment = new(time.Unix(1e9, 5).UTC())
	s.Inner.Items = map[string]*Item{"tea": &item, "none": nil}
	return s
}
