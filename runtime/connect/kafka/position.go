package kafka

import (
	"encoding/base64"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/topoc-dev/topoc/runtime/connect"
)

// noEpoch is Kafka's value for a leader epoch that is not known.
const noEpoch = -1

// A partition is a split.
type partition struct {
	topic string
	index int32
}

func (p partition) String() string { return fmt.Sprintf("partition %d of topic %q", p.index, p.topic) }

func (p partition) splitID() string { return p.topic + "/" + strconv.Itoa(int(p.index)) }

func parsePartition(splitID string) (partition, error) {
	topic, digits, _ := strings.Cut(splitID, "/")
	index, err := strconv.ParseUint(digits, 10, 31)
	if err != nil {
		return partition{}, fmt.Errorf("%q names no partition of a Kafka topic", splitID)
	}
	return partition{topic, int32(index)}, nil
}

// A position is how far a partition has been read.
type position struct {
	TopicID topicID `json:"topic_id,omitzero"`
	Offset  int64   `json:"offset"` // the next to read
	// Epoch is the leader epoch of the record before Offset. By it, a broker can tell
	// that its log is no longer the one that was read.
	Epoch int32  `json:"epoch"`
	Start int64  `json:"start,omitempty"` // where reading began, for showing progress
	End   *int64 `json:"end,omitempty"`   // with UntilEnd, the first offset not to read
	// IsGone says that the partition no longer exists, and that the user has accepted that.
	IsGone bool `json:"gone,omitempty"`
}

func (p *position) limit() int64 {
	if p.End == nil {
		return math.MaxInt64
	}
	return *p.End
}

func (p *position) hasEnded() bool { return p.IsGone || p.Offset >= p.limit() }

// extent takes the partition's last stable offset, which is negative if it is not known.
func (p *position) extent(stable int64) connect.Extent {
	if p.End != nil {
		stable = *p.End
	} else if stable < 0 {
		return connect.Extent{Read: p.Offset - p.Start, Size: -1}
	}
	return connect.Extent{Read: p.Offset - p.Start, Size: max(stable, p.Offset) - p.Start}
}

// A topicID tells a topic from an earlier one of its name. It is zero before Kafka 2.8.
type topicID [16]byte

func (id topicID) differsFrom(other topicID) bool {
	return id != other && id != topicID{} && other != topicID{}
}

// MarshalText writes the id as Kafka's tools do.
func (id topicID) MarshalText() ([]byte, error) {
	return base64.RawURLEncoding.AppendEncode(nil, id[:]), nil
}

func (id *topicID) UnmarshalText(text []byte) error {
	raw, err := base64.RawURLEncoding.AppendDecode(nil, text)
	if err != nil || len(raw) != len(id) {
		return fmt.Errorf("%q is no id of a Kafka topic", text)
	}
	*id = topicID(raw)
	return nil
}
