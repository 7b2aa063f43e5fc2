package kafka

import "fmt"

// A Loss says that a partition cannot be read on from where the job had got to. It is also
// the error that ends a run with no [OnLoss] handler.
type Loss struct {
	Kind      LossKind
	Topic     string
	Partition int32
	Offset    int64 // the next that was to be read
	Resume    int64 // where reading goes on, or -1 if the partition is gone or has ended
}

// A LossKind is what has happened to a partition.
type LossKind int

// The kinds of loss.
const (
	// RecordsRemoved says that retention or an administrator has removed unread offsets.
	RecordsRemoved LossKind = iota + 1
	// LogTruncated says that the partition has lost its end, as after an unclean leader
	// election. Records that were read are gone, and others may take their offsets.
	LogTruncated
	// TopicRemade says that the topic was deleted, and another has its name.
	TopicRemade
	// TopicDeleted says that the topic is gone, with any records that were not read.
	TopicDeleted
)

// Error says what has happened, and where.
func (l Loss) Error() string {
	p := partition{l.Topic, l.Partition}
	switch l.Kind {
	case RecordsRemoved:
		return fmt.Sprintf("offsets %d to %d of %v were removed, as by retention, before they were read", l.Offset, l.Resume-1, p)
	case LogTruncated:
		return fmt.Sprintf("%v was truncated to offset %d, after the job had got to offset %d", p, l.Resume, l.Offset)
	case TopicRemade:
		return fmt.Sprintf("the topic %q was deleted and made again, after the job had got to offset %d of partition %d", l.Topic, l.Offset, l.Partition)
	default:
		return fmt.Sprintf("the topic %q was deleted, after the job had got to offset %d of partition %d", l.Topic, l.Offset, l.Partition)
	}
}

// A setback is a loss, and the position that follows from accepting it.
type setback struct {
	Loss
	then position
}

// newSetback goes on at an offset of the topic with that id, or ends the partition if the offset is -1.
func newSetback(kind LossKind, p partition, at position, id topicID, resume int64) *setback {
	if kind == RecordsRemoved {
		resume = min(resume, at.limit())
	}
	then := position{TopicID: id, Offset: resume, Epoch: noEpoch, Start: min(at.Start, resume), End: at.End}
	switch {
	case resume < 0:
		then = at
		then.IsGone = true
	case kind == LogTruncated && at.End != nil:
		then.End = &resume // what follows was written after the first start
	}
	return &setback{Loss{kind, p.topic, p.index, at.Offset, resume}, then}
}

func (s *source) accept(loss Loss) error {
	if s.onLoss == nil {
		return fmt.Errorf("%w; kafka.OnLoss would accept that and read on", loss)
	}
	if err := s.onLoss(loss); err != nil {
		return fmt.Errorf("handling a loss in %v: %w", partition{loss.Topic, loss.Partition}, err)
	}
	return nil
}
