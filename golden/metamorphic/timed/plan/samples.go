package plan

import (
	"math"
	"reflect"
	"time"

	"github.com/google/uuid"
	"github.com/shopspring/decimal"
)

// A Sample is a [Tuple] with fields of many types, whose values follow from its ID.
type Sample struct {
	Ratio  float64
	Bonus  *int32
	Tag    string
	Flag   bool
	Level  int32
	Blob   []byte
	Labels []string
	Day    time.Time
	Site   Site
	Parcel *Parcel
	Cost   decimal.Decimal
	Ref    uuid.UUID
	Payer  UserID
	Num    int64
	Rare   int16
	ID     uint64
	At     time.Time
}

// A Site is a struct in a [Sample].
type Site struct {
	Code byte
	Wait time.Duration
}

// A Parcel is an optional struct in a [Sample].
type Parcel struct {
	Weight float32
	Note   *string
	Size   uint64
}

// A Mark is a [Tuple] that is cheap enough for a long input.
type Mark struct {
	Tag    string
	Num    int64
	Serial int64
	Stamp  struct{ At time.Time }
	ID     uint64
}

var (
	numType  = &Type{Name: "long", Variety: 6, Use: Summed}
	tagType  = &Type{Name: "string", Form: Text, Variety: 3, Use: Ranked}
	idType   = &Type{Name: "uint64", Form: Unsigned, Use: Ranked}
	timeType = &Type{Name: "time", Form: Instant, Use: Ranked}

	stampType = structOf("Stamp", Member{"at", timeType})
	siteType  = structOf("Site",
		Member{"code", &Type{Name: "byte", Variety: 3, Use: Summed}},
		Member{"wait", &Type{Name: "duration", Variety: 4, Use: Summed}},
	).withVariety(12)
	parcelType = structOf("Parcel",
		Member{"weight", &Type{Name: "float", Form: Float, Use: Summed}},
		Member{"note", optionalOf(&Type{Name: "string", Form: Text, Variety: 3, Use: Ranked})},
		Member{"size", &Type{Name: "uint64", Form: Unsigned, Use: Summed}},
	)

	sampleStream = &Stream{
		Name: "Sample", Timed: true,
		Type: structOf("Sample",
			Member{"ratio", &Type{Name: "double", Form: Float, Variety: 4, Use: Summed}},
			Member{"bonus", optionalOf(&Type{Name: "int32", Variety: 2, Use: Summed})},
			Member{"tag", tagType},
			Member{"flag", &Type{Name: "bool", Variety: 2}},
			Member{"level", &Type{Name: "Level", Variety: 3}},
			Member{"blob", &Type{Name: "bytes", Form: Text, Variety: 3}},
			Member{"labels", listOf(tagType).withVariety(4)},
			Member{"day", &Type{Name: "time", Form: Instant, Variety: 3, Use: Ranked}},
			Member{"site", siteType},
			Member{"parcel", optionalOf(parcelType)},
			Member{"cost", costType},
			Member{"ref", refType},
			Member{"payer", &Type{Name: "UserID", Variety: 3, Use: Summed}},
			Member{"num", numType},
			Member{"rare", &Type{Name: "int16", Variety: 20, Use: Summed}},
			Member{"id", idType},
			Member{"at", timeType},
		),
		Expand: func(t Tuple) Value { return ValueOf(reflect.ValueOf(NewSample(t))) },
	}
	markStream = &Stream{
		Name: "Mark", Timed: true, Nested: true,
		Type: structOf("Mark",
			Member{"tag", tagType},
			Member{"num", numType},
			Member{"serial", &Type{Name: "long", Variety: 16, Use: Summed}},
			Member{"stamp", stampType},
			Member{"id", idType},
		),
		Expand: func(t Tuple) Value { return ValueOf(reflect.ValueOf(NewMark(t))) },
	}
)

// SampleStreams returns those of [SampleSource] that are converted as all of [Streams] are.
func SampleStreams() []*Stream { return []*Stream{untimedStream, orderStream} }

// SampleSource returns the .topo file that declares the streams of all topologies with windows.
func SampleSource() string {
	text := goTypeSource + "enum Level { low, middle, high }\n"
	for _, t := range []*Type{stampType, siteType, parcelType} {
		text += "struct " + t.Name + " " + t.body() + "\n"
	}
	for _, s := range []*Stream{untimedStream, sampleStream, markStream, orderStream} {
		text += s.declaration() + "\n"
	}
	return text
}

var india = time.FixedZone("", 5*3600+1800)

// NewSample fills in a tuple. Its floats are multiples of a quarter, so their sum is
// the same in any order, and keys that are equal come in several spellings.
func NewSample(t Tuple) Sample {
	d := new(Dice(t.ID))
	s := Sample{
		Num: t.Num, Tag: t.Tag, ID: t.ID, At: t.At,
		Ratio:  Pick(d, math.NaN(), math.Float64frombits(0xfff8000000000123), 0, math.Copysign(0, -1), 1.5, -2.25, -2.25),
		Flag:   d.OneIn(2),
		Level:  int32(d.Below(3)),
		Blob:   Pick(d, nil, []byte{}, []byte{0}, []byte{0xff, 0}),
		Labels: Pick(d, nil, []string{}, []string{""}, []string{"a", "b"}, []string{"ab"}),
		Day:    time.Unix(Pick[int64](d, -86400, 0, 86400), 0).In(Pick(d, time.UTC, india)),
		Site:   Site{Code: Pick[byte](d, 0, 7, 255), Wait: Pick(d, -time.Second, -7, 2, time.Second)},
		Rare:   int16(d.Below(1<<d.Below(8)) - 3), // a few are hot, and many come and go
		Cost:   drawDecimal(d),
		Ref:    drawRef(d),
		Payer:  Pick[UserID](d, -1, 0, 1<<40),
	}
	if d.OneIn(3) {
		s.Bonus = new(Pick[int32](d, math.MinInt32, 0, 5, math.MaxInt32))
	}
	if !d.OneIn(3) {
		s.Parcel = &Parcel{Weight: float32(d.Below(400)-100) / 4, Size: uint64(d.Below(1000))}
		if d.OneIn(200) {
			s.Parcel.Weight = float32(Pick(d, math.NaN(), math.Inf(1), math.Inf(-1)))
		}
		if d.OneIn(2) {
			s.Parcel.Note = new(Pick(d, "", "z", "é"))
		}
	}
	return s
}

// NewMark fills in a tuple. Its serial has few values, but hardly repeats in an hour's second minute.
func NewMark(t Tuple) Mark {
	m := Mark{Tag: t.Tag, Num: t.Num, Serial: int64(t.ID % 16), ID: t.ID}
	if m.Stamp.At = t.At; t.At.UTC().Minute() == 1 {
		m.Serial = int64(t.ID % (1 << 30))
	}
	return m
}
