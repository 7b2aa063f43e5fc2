package webhook

import (
	"cmp"
	"fmt"
	"time"

	"github.com/topoc-dev/topoc/runtime/connect/record"
)

const (
	defaultBodySize        = 4 << 20
	defaultQueueBytes      = 64 << 20
	defaultQueueRequests   = 4096
	defaultReadTimeout     = 30 * time.Second
	defaultCheckpointPause = 50 * time.Millisecond
)

// An Option changes what a [Handler] accepts.
type Option struct{ apply func(*options) error }

type options struct {
	bodySize, queueBytes, queueRequests int
	readTimeout, checkpointPause        time.Duration
	decoding                            record.Options
}

func newOptions(opts []Option) (options, error) {
	o := options{queueRequests: defaultQueueRequests, readTimeout: defaultReadTimeout, checkpointPause: defaultCheckpointPause}
	o.decoding.Columns = map[string]string{}
	o.decoding.Names = record.OptionNames{Optional: "webhook.Optional", Columns: "webhook.Key", TimeLayout: "webhook.TimeLayout"}
	for _, opt := range opts {
		if opt.apply == nil {
			continue
		}
		if err := opt.apply(&o); err != nil {
			return o, err
		}
	}
	o.queueBytes = cmp.Or(o.queueBytes, max(defaultQueueBytes, o.bodySize))
	if o.bodySize = cmp.Or(o.bodySize, min(defaultBodySize, o.queueBytes)); o.bodySize > o.queueBytes {
		return o, fmt.Errorf("a body of webhook.MaxBodySize(%d) would never fit webhook.MaxQueueSize(%d)", o.bodySize, o.queueBytes)
	}
	return o, nil
}

func positive[N int | time.Duration](name string, n N, set func(*options)) Option {
	return Option{func(o *options) error {
		if n <= 0 {
			return fmt.Errorf("webhook.%s(%v): want more than 0", name, n)
		}
		set(o)
		return nil
	}}
}

func decoding(set func(*record.Options)) Option {
	return Option{func(o *options) error {
		set(&o.decoding)
		return nil
	}}
}

// MaxBodySize refuses a body of more than so many bytes, as it is sent or once it is
// decompressed. The default is 4 MiB, or [MaxQueueSize] if that is less.
func MaxBodySize(bytes int) Option {
	return positive("MaxBodySize", bytes, func(o *options) { o.bodySize = bytes })
}

// MaxQueueSize limits the bytes of all bodies that are being read or wait for a task.
// The default is 64 MiB, or [MaxBodySize] if that is more.
func MaxQueueSize(bytes int) Option {
	return positive("MaxQueueSize", bytes, func(o *options) { o.queueBytes = bytes })
}

// MaxRequests limits the requests that have yet to be answered. The default is 4,096.
func MaxRequests(n int) Option {
	return positive("MaxRequests", n, func(o *options) { o.queueRequests = n })
}

// ReadTimeout is how long a sender has for its body. The default is 30 seconds.
func ReadTimeout(d time.Duration) Option {
	return positive("ReadTimeout", d, func(o *options) { o.readTimeout = d })
}

// CheckpointPause is the least time from the end of a checkpoint until waiting requests
// ask for the next. The default is 50 ms. After a checkpoint that took longer, they wait
// as long as it took.
func CheckpointPause(d time.Duration) Option {
	return positive("CheckpointPause", d, func(o *options) { o.checkpointPause = d })
}

// Optional lets objects leave fields out. They then have their zero value.
func Optional(fields ...string) Option {
	return decoding(func(o *record.Options) { o.Optional = append(o.Optional, fields...) })
}

// Key reads a field, named as it is declared, from a key that has another name.
func Key(field, key string) Option {
	return decoding(func(o *record.Options) { o.Columns[field] = key })
}

// TimeLayout reads times with a layout of package [time], or as the numbers
// "unix", "unixmilli", "unixmicro" or "unixnano".
func TimeLayout(layout string) Option {
	return decoding(func(o *record.Options) { o.TimeLayout = layout })
}
