package kafka

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"
)

// A pattern has the broker describe all its topics, so it is asked less often.
const (
	defaultListPause    = time.Second
	defaultPatternPause = 5 * time.Second
)

// An Option changes how a spout reads.
type Option struct{ apply func(*readOptions) }

type readOptions struct {
	topics    []string
	patterns  []*regexp.Regexp
	listPause time.Duration
	start     startPoint
	untilEnd  bool
	group     string
	optional  []string
	onBad     func(BadRecord) error
	onLoss    func(Loss) error
	err       error // of an option's argument
}

// A startPoint is where a job's first start begins to read.
type startPoint struct {
	timestamp int64 // as Kafka's ListOffsets takes it
	group     string
}

func newReadOptions(topics []string, opts []Option) readOptions {
	o := readOptions{topics: slices.Compact(slices.Sorted(slices.Values(topics))), start: startPoint{timestamp: earliest}}
	for _, opt := range opts {
		if opt.apply != nil {
			opt.apply(&o)
		}
	}
	o.require(len(o.topics)+len(o.patterns) > 0, "there is no topic, and no kafka.Pattern")
	o.require(!slices.Contains(o.topics, ""), "a topic's name is empty")
	if o.listPause == 0 {
		if o.listPause = defaultListPause; len(o.patterns) > 0 {
			o.listPause = defaultPatternPause
		}
	}
	return o
}

func (o *readOptions) require(ok bool, otherwise string) {
	if !ok && o.err == nil {
		o.err = errors.New(otherwise)
	}
}

func (o *readOptions) names(topic string) bool {
	_, found := slices.BinarySearch(o.topics, topic)
	return found
}

func (o *readOptions) matches(topic string) bool {
	return slices.ContainsFunc(o.patterns, func(p *regexp.Regexp) bool {
		match := p.FindStringIndex(topic)
		return match != nil && match[1]-match[0] == len(topic)
	})
}

// Pattern also reads each topic whose whole name matches a regular expression, including
// those that are made later. It leaves out Kafka's internal topics.
func Pattern(expr string) Option {
	return Option{func(o *readOptions) {
		pattern, err := regexp.Compile(expr)
		if err != nil {
			o.err = fmt.Errorf("kafka.Pattern: %w", err)
			return
		}
		pattern.Longest()
		o.patterns = append(o.patterns, pattern)
	}}
}

// DiscoverEvery sets how often the spout looks for new partitions and topics. The
// default is every second, and with a [Pattern] every five.
func DiscoverEvery(d time.Duration) Option {
	return Option{func(o *readOptions) {
		o.require(d > 0, "kafka.DiscoverEvery needs a positive time")
		o.listPause = d
	}}
}

// StartAtLatest has the job's first start skip the records that are there. Like the other
// starts, it does not apply to a restored job, or to partitions that are found later.
func StartAtLatest() Option {
	return Option{func(o *readOptions) { o.start = startPoint{timestamp: latest} }}
}

// StartAt has the job's first start begin each partition at its first record with a
// timestamp of t or later, or at its end if it has none.
func StartAt(t time.Time) Option {
	// Timestamps are whole milliseconds, and negative ones are commands.
	millis := max(t.Add(time.Millisecond-1).UnixMilli(), 0)
	return Option{func(o *readOptions) { o.start = startPoint{timestamp: millis} }}
}

// StartAtGroup has the job's first start begin at a consumer group's committed offsets,
// and at the earliest record where it has none. Without checkpoints, each start is a first.
func StartAtGroup(name string) Option {
	return Option{func(o *readOptions) {
		o.require(name != "", "kafka.StartAtGroup needs a name")
		o.start = startPoint{timestamp: earliest, group: name}
	}}
}

// UntilEnd ends the input at the offsets that were last at the job's first start, or before
// a transaction that was open then. Checkpoints keep that end. By default the spout waits for more.
func UntilEnd() Option {
	return Option{func(o *readOptions) { o.untilEnd = true }}
}

// Group commits the offsets of each complete checkpoint to a consumer group, for tools
// that show lag. Without checkpoints it commits those of the emitted records. The spout
// does not join the group, and starts at its offsets only with [StartAtGroup].
func Group(name string) Option {
	return Option{func(o *readOptions) {
		o.require(name != "", "kafka.Group needs a name")
		o.group = name
	}}
}

// Optional lets JSON records leave fields out. They then have their zero value.
func Optional(fields ...string) Option {
	return Option{func(o *readOptions) { o.optional = append(o.optional, fields...) }}
}

// OnBadRecord gives handle each record that cannot be decoded, instead of ending the
// run. It is called from Next, and may emit. An error from it ends the run.
func OnBadRecord(handle func(BadRecord) error) Option {
	return Option{func(o *readOptions) { o.onBad = handle }}
}

// OnLoss gives handle each [Loss], and reads on from what is left, instead of ending the
// run. It is called as the handler of [OnBadRecord] is.
func OnLoss(handle func(Loss) error) Option {
	return Option{func(o *readOptions) { o.onLoss = handle }}
}
