package jetstream_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	natsjs "github.com/nats-io/nats.go/jetstream"

	"github.com/topoc-dev/topoc/runtime/connect/jetstream"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/shipping"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// limited lets each task take a number of steps, and then wait for the stop.
func limited(orders newOrders, steps func(index int) int) newOrders {
	return func(t *shipping.OrdersTask) (topo.Spout, error) {
		spout, err := orders(t)
		left := steps(t.Index())
		return topo.SpoutFunc(func(ctx context.Context) error {
			if left--; left < 0 {
				return topo.ErrIdle
			}
			return spout.Next(ctx)
		}), err
	}
}

func TestTasksShareAStreamThroughChangesOfTheirNumber(t *testing.T) {
	eachSite(t, func(s site) {
		s.fill(1, 2000)
		orders := s.reading("IN", jetstream.UntilEnd())
		seen := map[int64]int{}
		for run, tasks := range []int{3, 2, 2, 5, 1, 4} {
			spout, count := limited(orders, func(index int) int { return 2 + 2*index }), 1
			if tasks == 4 {
				spout, count = orders, 0
			}
			if tasks == 1 {
				spout = orders
			}
			ids, err := s.collect(spout, count, s.checkpoints, topo.Parallelism("orders", tasks))
			s.must(err)
			for _, id := range ids {
				seen[id]++
			}
			if run == 0 {
				s.fill(2001, 2010) // beyond the end
			}
		}
		for _, id := range idRange(1, 2000) {
			if seen[id] != 1 {
				s.Fatalf("order %d came %d times", id, seen[id])
			}
		}
		if len(seen) != 2000 {
			s.Errorf("%d orders came", len(seen))
		}
	})
}

func TestATaskEmitsTheSequencesOfItsIndex(t *testing.T) {
	s := newSite(t)
	for run, tasks := range []int{3, 3, 4} {
		first := int64(run*12 + 1)
		s.fill(first, first+11)
		s.yields(func(t *shipping.OrdersTask) (topo.Spout, error) {
			return jetstream.Messages(t.Task, s.js, "IN", func(m jetstream.Message) error {
				if int(m.Sequence)%tasks != t.Index() {
					return fmt.Errorf("it came to task %d of %d", t.Index(), tasks)
				}
				t.Out.Order.Emit(shipping.Order{ID: int64(m.Sequence)})
				return nil
			})
		}, 12, idRange(first, first+11), s.checkpoints, topo.Parallelism("orders", tasks))
	}
}

func TestSubjectsAndOptionalFields(t *testing.T) {
	s := newSite(t)
	for id, subject := range []string{"in", "in.a", "in.a.b", "in.b", "in.b.c.d", "in.c"} {
		s.put(subject, fmt.Sprintf(`{"id":%d}`, id))
	}
	s.put("in.c", "not selected, so not decoded")
	s.yields(s.reading("IN", jetstream.UntilEnd(), jetstream.Optional("town"), jetstream.Subjects("*.a", "in.b.>")), 0, []int64{1, 4})
	for _, filter := range []string{"", "in..a", "in.>.a", "in a"} {
		_, err := s.collect(s.reading("IN", jetstream.Subjects(filter)), 0)
		s.refused(err, fmt.Sprintf("the subject %q", filter))
	}
}

func TestABadMessage(t *testing.T) {
	s := newSite(t)
	s.fill(1, 2)
	s.put("in.x", `{"id":`)
	s.fill(3, 3)
	_, err := s.collect(s.reading("IN"), 0)
	s.refused(err, `message 3 of stream IN, on "in.x"`)
	if bad, ok := errors.AsType[jetstream.BadMessage](err); !ok || string(bad.Data) != `{"id":` {
		t.Errorf("the error holds %+v", bad)
	}
	handled := func(result error) newOrders {
		return s.reading("IN", jetstream.UntilEnd(), jetstream.OnBadMessage(func(jetstream.BadMessage) error { return result }))
	}
	s.yields(handled(nil), 0, idRange(1, 3))
	_, err = s.collect(handled(errors.New("enough")), 0)
	s.refused(err, "handling message 3 of stream IN: enough")
}

func TestRemovedMessagesAreNamed(t *testing.T) {
	deleting := func(sequence uint64) func(site) error {
		return func(s site) error { return s.stream("IN").DeleteMsg(s.Context(), sequence) }
	}
	for name, c := range map[string]struct {
		remove func(site) error
		gap    string
		left   []int64
	}{
		"by a limit":    {func(s site) error { s.configure(natsjs.StreamConfig{Name: "IN", MaxMsgs: 1}); return nil }, "4 to 5", []int64{6, 7}},
		"all":           {func(s site) error { return s.stream("IN").Purge(s.Context()) }, "4 to 6", []int64{7}},
		"in the middle": {deleting(5), "5 to 5", []int64{4, 6, 7}},
		"the last":      {deleting(6), "6 to 6", []int64{4, 5, 7}},
	} {
		t.Run(name, func(t *testing.T) {
			eachSite(t, func(s site) {
				s.fill(1, 3)
				s.yields(s.reading("IN"), 3, idRange(1, 3), s.checkpoints)
				s.fill(4, 6)
				s.must(c.remove(s))
				// No checkpoint comes before the refusal, so the next run starts where this one does.
				_, err := s.collect(s.reading("IN"), 0, topo.Checkpoints(s.folder, hangLimit))
				s.refused(err, "stream IN: messages "+c.gap+" were removed")

				var gap string
				s.yields(s.reading("IN", jetstream.OnRemoved(func(first, last uint64) error {
					gap = fmt.Sprint(first, " to ", last)
					_, err := s.js.Publish(s.Context(), "in", []byte(`{"id":7,"town":""}`))
					return err
				})), len(c.left), c.left, s.checkpoints)
				if gap != c.gap {
					s.Errorf("the handler got %q", gap)
				}
			})
		})
	}
}

func TestWhatWasGoneAtTheFirstStartIsNoLoss(t *testing.T) {
	eachSite(t, func(s site) {
		s.yields(s.reading("IN", jetstream.UntilEnd()), 0, nil)
		s.fill(1, 6)
		for _, sequence := range []uint64{1, 3, 4, 6} {
			s.must(s.stream("IN").DeleteMsg(s.Context(), sequence))
		}
		s.yields(s.reading("IN", jetstream.UntilEnd()), 0, []int64{2, 5})
	})
}

func TestStreamsThatCannotBeResumedAreRefused(t *testing.T) {
	eachSite(t, func(s site) {
		s.fails(s.reading("NONE"), "stream not found")
		s.fails(site{}.reading("IN"), "the JetStream is nil")
		s.configure(natsjs.StreamConfig{Name: "WORK", Retention: natsjs.WorkQueuePolicy})
		s.fails(s.reading("WORK"), "stream WORK: its retention policy is workqueue")
		s.configure(natsjs.StreamConfig{Name: "NEWS", Retention: natsjs.InterestPolicy})
		s.fails(s.reading("NEWS"), "stream NEWS: its retention policy is interest")

		s.fill(1, 2)
		s.yields(s.reading("IN"), 2, idRange(1, 2), s.checkpoints)
		s.fails(s.reading("IN", jetstream.UntilEnd()), "UntilEnd was added or removed", s.checkpoints)
		s.must(s.js.DeleteStream(s.Context(), "IN"))
		s.configure(natsjs.StreamConfig{Name: "IN"})
		s.fill(1, 5)
		s.fails(s.reading("IN"), "stream IN: it was deleted and made again", s.checkpoints)
	})
}

func TestAMessageLargerThanThePrefetch(t *testing.T) {
	eachSite(t, func(s site) {
		s.fill(1, 1)
		s.put("in", `{"id":2,"town":"`+strings.Repeat("x", 5<<20)+`"}`)
		s.fill(3, 3)
		s.holds("IN", 3)
	}, "max_payload: 6MB")
}

func TestThePrefetchIsBoundedInBytes(t *testing.T) {
	s := newSite(t)
	for range 20 {
		s.put("in", `{"id":1,"town":"`+strings.Repeat("x", 512<<10)+`"}`)
	}
	s.fails(func(t *shipping.OrdersTask) (topo.Spout, error) {
		return jetstream.Messages(t.Task, s.js, "IN", func(jetstream.Message) error {
			for {
				if c := <-s.stream("IN").ListConsumers(s.Context()).Info(); c.NumWaiting == 0 {
					return fmt.Errorf("%d messages were sent", c.Delivered.Stream)
				}
			}
		})
	}, ": 7 messages were sent")
	if n := s.stream("IN").CachedInfo().State.Consumers; n != 0 {
		t.Errorf("%d consumers are left", n)
	}
}
