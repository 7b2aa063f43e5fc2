package plan

import (
	"encoding/json"
	"reflect"
)

// A Census is what every fold keeps. Its list shows if two accumulators come to share memory.
type Census struct {
	Count   int64
	Sum     uint64
	Buckets []int64
}

const censusBuckets = 3

var censusMembers = []Member{{"count", countType}, {"sum", idType}, {"buckets", listOf(countType)}}

// Add counts a tuple.
func (c *Census) Add(tuple Value) {
	var buckets [censusBuckets]int64
	buckets[tuple.Hash()%censusBuckets] = 1
	c.Merge(&Census{Count: 1, Sum: tuple.Hash(), Buckets: buckets[:]})
}

// Merge counts the tuples of another.
func (c *Census) Merge(other *Census) {
	c.Count += other.Count
	c.Sum += other.Sum
	for i, n := range other.Buckets {
		if i == len(c.Buckets) {
			c.Buckets = append(c.Buckets, 0)
		}
		c.Buckets[i] += n
	}
}

// Value returns the fold's result.
func (c *Census) Value() Value { return ValueOf(reflect.ValueOf(*c)) }

// Encode is for a fold of a custom type.
func (c *Census) Encode() ([]byte, error) { return json.Marshal(c) }

// Decode reads what Encode wrote.
func (c *Census) Decode(data []byte) error {
	*c = Census{}
	return json.Unmarshal(data, c)
}
