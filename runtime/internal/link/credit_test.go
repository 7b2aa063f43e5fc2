package link

import (
	"testing"
	"time"
)

// settle runs a link with a receiver of that speed, and returns its last grant.
func settle(c *creditController, links int, cost time.Duration, tuples uint64) (grant int) {
	grant = FirstGrant
	for carried := uint64(0); carried < tuples; {
		batch := max(grant/deepLink, 1)
		carried += uint64(batch)
		c.record(batch, time.Duration(batch)*cost)
		grant = c.next(carried, links, carried*uint64(links))
	}
	return grant
}

func TestGrantFollowsTheReceiversSpeed(t *testing.T) {
	for _, test := range []struct {
		links  int
		cost   time.Duration
		tuples uint64
		want   int
	}{
		{1, 0, 7, FirstGrant}, // however fast its first tuples were
		{1, 0, 40, 10},
		{1, time.Second, 1000, 1},
		{1, 10 * time.Millisecond, 1000, 50},
		{5, 10 * time.Millisecond, 1000, 10},
		{1, 10 * time.Microsecond, 1e6, usualGrant},
		{1, 10 * time.Nanosecond, 1e7, MaxTuples},
	} {
		if got := settle(&creditController{limit: MaxTuples}, test.links, test.cost, test.tuples); got > test.want || 10*got < 9*test.want {
			t.Errorf("%+v: got %d", test, got)
		}
	}
}

func TestOneSlowBatchShortensTheQueue(t *testing.T) {
	c := &creditController{limit: MaxTuples}
	settle(c, 1, 10*time.Microsecond, 1e6)
	c.record(10, time.Second)
	if got := c.next(1e6, 1, 1e6); got != 5 {
		t.Errorf("got %d", got)
	}
}

func TestShapeBoundsTheMemoryOfASubscription(t *testing.T) {
	for _, senders := range []int{1, 16, 256, 4096} {
		for _, receivers := range []int{1, 16, 256} {
			for _, tupleBytes := range []int{0, 16, 1 << 20} {
				s := Subscription{Senders: senders, Receivers: receivers, TupleBytes: tupleBytes}
				shape := s.Shape()
				if shape.Bytes > linkBytes || shape.Bytes*senders > receiverBytes || shape.Bytes*senders*receivers > subscriptionBytes ||
					shape.Tuples < shape.Batches || shape.Tuples > MaxTuples || shape.Tuples > shape.Batches && shape.Tuples*tupleBytes > shape.Bytes {
					t.Errorf("%+v has the shape %+v", s, shape)
				}
			}
		}
	}
}
