package plan

import (
	"cmp"
	"time"
)

// A Tuple has the fields that every stream has.
type Tuple struct {
	Key
	ID uint64 // all that is done with the tuple follows from it
	At time.Time
	// Summary has the fields of the result that the tuple stands for, if any, for a failure to show.
	Summary string
}

// A Key has the fields that inputs are grouped by. A bolt's key leaves those zero that it lacks.
type Key struct {
	Num int64
	Tag string
}

// A Field is the name of a field of [Tuple] in the source.
type Field string

// The fields.
const (
	Num Field = "num"
	Tag Field = "tag"
	ID  Field = "id"
	At  Field = "at"
)

// A Stream declares the fields in an order of its own, which decides ties.
type Stream struct {
	Name   string
	Timed  bool
	Fields []Field
	Nested bool // its time is in a struct
	IsGo   bool // it is this package's struct of that name

	// Type takes the place of Fields in a stream that windows and joins take or give.
	// Its values come from Expand, unless it is the result of one of them.
	Type     *Type
	Expand   func(Tuple) Value
	ResultOf *Component
}

var (
	untimedStream = &Stream{Name: "Raw", Fields: []Field{Num, Tag, ID, At}}
	timedStreams  = []*Stream{
		{Name: "Ask", Timed: true, IsGo: true, Fields: []Field{Num, Tag, ID, At}},
		{Name: "Bid", Timed: true, Fields: []Field{Tag, At, ID, Num}, Nested: true},
	}
)

// Streams returns those that all topologies without windows have.
func Streams() []*Stream { return append([]*Stream{untimedStream}, timedStreams...) }

// Compare orders tuples by the values of some fields.
func Compare(fields []Field, a, b Tuple) int {
	for _, field := range fields {
		var order int
		switch field {
		case Num:
			order = cmp.Compare(a.Num, b.Num)
		case Tag:
			order = cmp.Compare(a.Tag, b.Tag)
		case ID:
			order = cmp.Compare(a.ID, b.ID)
		case At:
			order = a.At.Compare(b.At)
		}
		if order != 0 {
			return order
		}
	}
	return 0
}

// KeyOf returns the key that c groups a tuple by.
func (c *Component) KeyOf(t Tuple) (key Key) {
	for _, field := range c.Key {
		if field == Num {
			key.Num = t.Num
		} else {
			key.Tag = t.Tag
		}
	}
	return key
}

// drawKey gives few keys, whose order is not that of their encodings.
func drawKey(d *Dice) Key {
	return Key{Num: Pick[int64](d, -300, -1, 0, 1, 2, 256), Tag: Pick(d, "", "ab", "b")}
}

func (k Key) hash() uint64 { return Mix(uint64(k.Num), HashString(k.Tag)) }

func (t Tuple) hash() uint64 { return Mix(t.Key.hash(), t.ID, hashTime(t.At)) }

func hashTime(t time.Time) uint64 { return Mix(uint64(t.Unix()), uint64(t.Nanosecond())) }
