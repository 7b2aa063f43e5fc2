package link

const (
	// The number of batches that a link may hold. One with few bytes to spend
	// has fewer and larger batches, since each costs a wake-up.
	deepLink, shallowLink = 4, 2
	// maxBatchBytes bounds the array of a batch, so that it stays in cache.
	maxBatchBytes  = 256 << 10
	maxBatchTuples = 16384

	// MaxTuples is the most that any link holds.
	MaxTuples = deepLink * maxBatchTuples

	// Bounds on queued bytes. The smallest share applies.
	linkBytes         = 2 << 20
	receiverBytes     = 16 << 20 // one subscription of one task
	subscriptionBytes = 192 << 20
)

// A Subscription describes a set of links, one from each sender to each receiver.
type Subscription struct {
	Senders, Receivers int
	// TupleBytes is the size of the tuple's struct.
	TupleBytes int
	// HasPointers says that read tuples must be cleared for the collector.
	HasPointers bool
	// IsShort keeps links from growing for a fast receiver. It is for one that would
	// hold what a long queue brings, all at once, until the watermark has caught up.
	IsShort bool
}

// A Shape is the bounds of each link of a subscription. It is read-only.
type Shape struct {
	Bytes      int
	Batches    int
	BatchBytes int
	Tuples     int // the largest grant

	hasPointers bool
}

// Shape divides the subscription's memory among its links.
func (s Subscription) Shape() *Shape {
	shape := &Shape{Batches: deepLink, hasPointers: s.HasPointers}
	shape.Bytes = min(linkBytes, receiverBytes/s.Senders, subscriptionBytes/s.Senders/s.Receivers)
	if shape.Bytes < 64<<10 {
		shape.Batches = shallowLink
	}
	shape.BatchBytes = shape.Bytes / shape.Batches
	shape.Tuples = shape.Batches * min(max(min(shape.BatchBytes, maxBatchBytes)/max(s.TupleBytes, 1), 1), maxBatchTuples)
	if s.IsShort {
		shape.Tuples = min(shape.Tuples, usualGrant)
	}
	return shape
}
