package file

import (
	"fmt"
	"time"
)

const (
	defaultRollSize = 128 << 20
	defaultRollAge  = time.Minute
)

// A RollOption changes how a [PartitionedSink] writes.
type RollOption struct{ apply func(*rollConfig) }

type rollConfig struct {
	size        int64
	age         time.Duration
	compression compression
	openDisk    func(root string) (partDisk, error)
}

func newRollConfig(opts []RollOption) (rollConfig, error) {
	c := rollConfig{size: defaultRollSize, age: defaultRollAge, openDisk: openRootDisk}
	for _, o := range opts {
		if o.apply != nil {
			o.apply(&c)
		}
	}
	switch {
	case c.size <= 0:
		return c, fmt.Errorf("file.RollSize(%d) must be positive", c.size)
	case c.age <= 0:
		return c, fmt.Errorf("file.RollAge(%v) must be positive", c.age)
	}
	return c, nil
}

// RollSize ends a file with the row that brings it to so many bytes, counted before
// compression or conversion. The default is 128 MiB.
func RollSize(bytes int64) RollOption { return RollOption{func(c *rollConfig) { c.size = bytes }} }

// RollAge ends a file so long after its first row. The default is a minute.
func RollAge(d time.Duration) RollOption { return RollOption{func(c *rollConfig) { c.age = d }} }

// Gzip compresses each file when it rolls, and adds .gz to its name. It is not for a [Converter].
func Gzip() RollOption { return RollOption{func(c *rollConfig) { c.compression = gzipCompression }} }

// Zstd compresses each file when it rolls, and adds .zst to its name. It is not for a [Converter].
func Zstd() RollOption { return RollOption{func(c *rollConfig) { c.compression = zstdCompression }} }
