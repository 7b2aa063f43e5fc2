package jetstream_test

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	natsjs "github.com/nats-io/nats.go/jetstream"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/internal/testservers/natstest"
	"github.com/topoc-dev/topoc/runtime/connect/jetstream"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/shipping"
	"github.com/topoc-dev/topoc/runtime/topo"
)

var (
	byTown = jetstream.SubjectTokens(func(o shipping.Order) []string { return []string{o.Town} })
	byID   = jetstream.MessageID(func(o shipping.Order) string { return fmt.Sprint(o.ID) })
)

func TestSubjectsAndIDsStayText(t *testing.T) {
	s := newSite(t)
	townID := jetstream.MessageID(func(o shipping.Order) string { return " " + o.Town })
	for town, token := range map[string]string{
		"Oslo": "Oslo", "": "%", "%": "%25", "*": "%2A", ">": "%3E", "a.b": "a%2Eb", "a b\t\r\n": "a%20b%09%0D%0A", "é": "%C3%A9",
	} {
		s.must(s.run(app{emitting(shipping.Order{Town: town}), s.publishing("out", byTown, townID)}))
		message, err := s.stream("OUT").GetLastMsgForSubject(s.Context(), "out.>")
		s.must(err)
		if id := message.Header.Get(natsjs.MsgIDHeader); message.Subject != "out."+token || (town != "" && id != "%20"+token) {
			t.Errorf("%q gave the subject %q and the id %q", town, message.Subject, id)
		}
	}
}

func TestGoingBackIsNotTakenForARepeat(t *testing.T) {
	s := newSite(t)
	copying := app{s.reading("IN"), s.publishing("out", byID)}
	stores := func(want uint64, opts ...topo.Option) {
		t.Helper()
		s.must(s.run(copying, append(opts, s.checkpoints, topo.UntilCaughtUp())...))
		if got := s.stream("OUT").CachedInfo().State.Msgs; got != want {
			t.Fatalf("the stream has %d messages, want %d", got, want)
		}
	}
	s.fill(1, 1)
	stores(1)
	folder, err := checkpoint.ReadFolder(s.folder)
	s.must(err)
	savepoint := filepath.Join(t.TempDir(), "savepoint")
	_, err = checkpoint.TakeSavepoint(s.Context(), folder, savepoint)
	s.must(err)
	s.fill(2, 3)
	stores(3)

	stores(5, topo.FromSavepoint(savepoint), topo.DiscardCheckpoints())
	s.fill(3, 4) // in a later run of that lineage, 3 is a repeat
	stores(6)

	s.must(s.stream("IN").Purge(s.Context(), natsjs.WithPurgeSequence(4)))
	s.fails(s.reading("IN"), "messages 2 to 3 were removed before they were read",
		topo.Checkpoints(t.TempDir(), hangLimit), topo.FromSavepoint(savepoint), topo.DropState("ship"))
}

func TestWhatCannotBeStoredEndsTheRun(t *testing.T) {
	eachSite(t, func(s site) {
		s.configure(natsjs.StreamConfig{Name: "FULL", MaxMsgs: 1, Discard: natsjs.DiscardNew})
		s.configure(natsjs.StreamConfig{Name: "SMALL", MaxMsgSize: 100})
		_, err := s.js.Conn().Subscribe("chat", func(m *nats.Msg) { _ = m.Respond([]byte("hello")) })
		s.must(err)
		for _, c := range []struct {
			subject string
			size    int
			words   string
		}{
			{"nowhere", 1, "cannot publish to nowhere: no stream takes this subject"},
			{"chat", 1, "cannot publish to chat: no stream takes this subject"},
			{"full", 1, "maximum messages exceeded"},
			{"small", 200, "message size exceeds maximum"},
			{"out", 9 << 10, "max_payload of 8192"},
			{"out.*", 1, "has a wildcard"},
		} {
			order := shipping.Order{Town: strings.Repeat("x", c.size)}
			s.refused(s.run(app{emitting(order, order), func(t *shipping.ShipTask) (shipping.ShipFunc, error) {
				write, err := s.publishing(c.subject)(t)
				return func(ctx context.Context, o shipping.Order) error {
					_ = write(ctx, o) // as on_error skip would
					return nil
				}, err
			}}), c.words)
		}
		s.refused(s.run(app{emitting(shipping.Order{Town: strings.Repeat(".", 2000)}), s.publishing("out", byTown)}), "the subject has 6004 bytes")
		noID := jetstream.MessageID(func(shipping.Order) string { return "" })
		s.refused(s.run(app{emitting(shipping.Order{}), s.publishing("out", noID)}), "the message id is empty")
	}, "max_payload: 8192")
}

// Each hook is added after the sink's, and writes while the connection is cut.
func TestWhatHooksWriteIsAwaited(t *testing.T) {
	for _, hook := range []string{"OnCheckpoint", "OnDrain", "OnCommit"} {
		t.Run(hook, func(t *testing.T) {
			s := newSite(t)
			relay := natstest.Proxy(t, s.node.Addr())
			far := s.through(natstest.Connect(t, relay.URL()))
			var opts []topo.Option
			if hook != "OnDrain" {
				opts = append(opts, topo.Checkpoints(s.folder, hangLimit))
			}
			s.must(s.run(app{emitting(), func(t *shipping.ShipTask) (shipping.ShipFunc, error) {
				write, err := far.publishing("out")(t)
				writeLate := func(ctx context.Context, _ uint64) error {
					relay.Cut()
					time.AfterFunc(300*time.Millisecond, relay.Restore)
					return write(ctx, shipping.Order{ID: 1})
				}
				switch hook {
				case "OnDrain":
					t.OnDrain(func(ctx context.Context) error { return writeLate(ctx, 0) })
				case "OnCommit":
					t.OnCommit(writeLate)
				default:
					t.OnCheckpoint(writeLate)
					t.OnCommit(func(ctx context.Context, _ uint64) error {
						out, err := s.js.Stream(ctx, "OUT")
						if err == nil {
							_, err = out.GetMsg(ctx, 1)
						}
						return err
					})
				}
				return write, err
			}}, opts...))
			s.holds("OUT", 1)
		})
	}
}

func TestAFullWindowBlocksAndLostAcknowledgementsStoreNoCopies(t *testing.T) {
	eachSite(t, func(s site) {
		const window, all = 1024, 1500
		relay := natstest.Proxy(t, s.node.Addr())
		far := s.through(natstest.Connect(t, relay.URL()))
		s.fill(1, all)
		relay.DropReplies()

		// The first message comes a second time when its acknowledgement is overdue.
		var written, writtenWhenOverdue atomic.Int64
		arrivals := 0
		_, err := s.js.Conn().Subscribe("out", func(*nats.Msg) {
			if arrivals++; arrivals == window+1 {
				writtenWhenOverdue.Store(written.Load())
				relay.Restore()
			}
		})
		s.must(err)
		s.must(s.run(app{s.reading("IN", jetstream.UntilEnd()), func(t *shipping.ShipTask) (shipping.ShipFunc, error) {
			write, err := far.publishing("out")(t)
			return func(ctx context.Context, o shipping.Order) error {
				defer written.Add(1)
				return write(ctx, o)
			}, err
		}}))
		if n := writtenWhenOverdue.Load(); n != window {
			s.Errorf("%d writes returned with no acknowledgement", n)
		}
		s.holds("OUT", all)
	})
}

const documentedPermissions = `no_auth_user: admin
authorization { users: [{user: admin, password: admin}, {user: job, password: job, permissions: {
	subscribe: ["_INBOX.>"]
	publish: ["$JS.API.STREAM.INFO.IN", "$JS.API.CONSUMER.CREATE.IN.*", "$JS.API.CONSUMER.MSG.NEXT.IN.*", "$JS.API.CONSUMER.DELETE.IN.*",
		"out", "nowhere", "$JS.API.STREAM.NAMES"]
}}]}`

func TestTheDocumentedPermissionsSuffice(t *testing.T) {
	eachSite(t, func(s site) {
		s.fill(1, 3)
		job := s.through(s.node.Connect(nats.UserInfo("job", "job")))
		s.must(s.run(app{job.reading("IN", jetstream.UntilEnd()), job.publishing("out")}, topo.SimulateWorkers(2)))
		s.holds("OUT", 3)
		s.refused(s.run(app{emitting(shipping.Order{}), job.publishing("nowhere")}), "no stream takes")
		s.must(job.js.Conn().LastError())

		s.must(s.run(app{emitting(shipping.Order{ID: 4}), job.publishing("out", byID)}))
		s.holds("OUT", 4)
		if !s.log.Has("cannot check a stream's duplicate window") {
			s.Error("the check that is not permitted was not mentioned")
		}
	}, documentedPermissions)
}
