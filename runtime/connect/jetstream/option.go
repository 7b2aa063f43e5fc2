package jetstream

// An Option changes how a spout reads.
type Option struct{ apply func(*readOptions) }

type readOptions struct {
	subjects  []string
	optional  []string
	untilEnd  bool
	onBad     func(BadMessage) error
	onRemoved func(first, last uint64) error
}

func newReadOptions(opts []Option) (o readOptions) {
	for _, opt := range opts {
		if opt.apply != nil {
			opt.apply(&o)
		}
	}
	return o
}

// Subjects emits only the messages whose subject matches one of the filters,
// which may have the wildcards * and >. The others are still fetched, so that
// the spout can tell a message that does not match from one that was removed.
func Subjects(filters ...string) Option {
	return Option{func(o *readOptions) { o.subjects = append(o.subjects, filters...) }}
}

// UntilEnd ends the input at the last message that the stream had at the first
// start, or, if it is a mirror or has sources, once it had caught up with those.
// Checkpoints keep that end. By default the spout waits for more.
func UntilEnd() Option {
	return Option{func(o *readOptions) { o.untilEnd = true }}
}

// Optional lets JSON messages leave fields out. They then have their zero value.
func Optional(fields ...string) Option {
	return Option{func(o *readOptions) { o.optional = append(o.optional, fields...) }}
}

// OnBadMessage gives handle each message that cannot be decoded, instead of
// ending the run. It is called from Next, and may emit. An error from it ends
// the run.
func OnBadMessage(handle func(BadMessage) error) Option {
	return Option{func(o *readOptions) { o.onBad = handle }}
}

// OnRemoved gives handle each range of sequences that left the stream before
// they were read, instead of ending the run. Every task that had a share in the
// range calls it, as it would the handler of [OnBadMessage].
func OnRemoved(handle func(first, last uint64) error) Option {
	return Option{func(o *readOptions) { o.onRemoved = handle }}
}
