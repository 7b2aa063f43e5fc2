package jetstream_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	natsjs "github.com/nats-io/nats.go/jetstream"

	"github.com/topoc-dev/topoc/internal/testservers/natstest"
	"github.com/topoc-dev/topoc/runtime/connect/jetstream"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func (s site) restart() {
	s.node.Restart()
	s.await(func() bool { return s.js.Conn().FlushTimeout(time.Second) == nil })
}

// shiftCreated makes a server up to 2.12 give a later time of creation for IN.
func (s site) shiftCreated() {
	s.restart()
	s.editAndRestart()
}

func (s site) editAndRestart() {
	config := s.stream("IN").CachedInfo().Config
	config.Description += "edited"
	s.configure(config)
	s.restart()
}

func TestAnEmptyStreamThatWasSeenBetweenTheRestartsIsTheSame(t *testing.T) {
	eachSite(t, func(s site) {
		s.restart()
		s.yields(s.reading("IN"), 0, nil, s.checkpoints, topo.UntilCaughtUp())
		s.editAndRestart()
		s.fill(1, 1)
		s.yields(s.reading("IN"), 1, []int64{1}, s.checkpoints)
	})
}

func TestAStreamIsTheSameAfterRestartEditRestart(t *testing.T) {
	for name, remove := range map[string]func(site) error{
		"with all messages":     func(site) error { return nil },
		"without the last read": func(s site) error { return s.stream("IN").DeleteMsg(s.Context(), 4) },
		"without any":           func(s site) error { return s.stream("IN").Purge(s.Context()) },
	} {
		t.Run(name, func(t *testing.T) {
			eachSite(t, func(s site) {
				s.fill(1, 4)
				s.yields(s.reading("IN"), 4, idRange(1, 4), s.checkpoints)
				s.must(remove(s))
				for id := int64(5); id <= 6; id++ {
					s.shiftCreated()
					s.fill(id, id)
					s.yields(s.reading("IN"), 1, []int64{id}, s.checkpoints, topo.Parallelism("orders", int(id-3)))
				}
			})
		})
	}
}

func TestAStreamThatWasMadeAgainIsRefusedWhateverItsTimes(t *testing.T) {
	eachSite(t, func(s site) {
		s.fill(1, 4)
		s.yields(s.reading("IN"), 4, idRange(1, 4), s.checkpoints)
		refused := func() { s.Helper(); s.fails(s.reading("IN"), "it was deleted and made again", s.checkpoints) }
		s.must(s.js.DeleteStream(s.Context(), "IN"))
		s.configure(natsjs.StreamConfig{Name: "IN"})
		refused()
		s.fill(1, 6)
		s.shiftCreated()
		refused()
		s.must(s.stream("IN").DeleteMsg(s.Context(), 4))
		refused()
		s.must(s.js.DeleteStream(s.Context(), "IN"))
		s.configure(natsjs.StreamConfig{Name: "IN", FirstSeq: 5})
		s.fill(5, 6)
		refused()
	})
}

func TestAMirrorOfAnotherOriginIsRefused(t *testing.T) {
	eachSite(t, func(s site) {
		for id := range 3 {
			s.put("out", fmt.Sprintf(`{"id":%d,"town":""}`, id))
		}
		s.fill(1, 2)
		s.create(natsjs.StreamConfig{Name: "COPY", Mirror: &natsjs.StreamSource{Name: "IN"}})
		s.yields(s.reading("COPY"), 2, idRange(1, 2), s.checkpoints)
		s.must(s.js.DeleteStream(s.Context(), "COPY"))
		s.create(natsjs.StreamConfig{Name: "COPY", Mirror: &natsjs.StreamSource{Name: "OUT"}})
		s.await(func() bool { return s.stream("COPY").CachedInfo().State.Msgs == 3 })
		s.fails(s.reading("COPY"), "it was deleted and made again", s.checkpoints)
	})
}

// The first release wrote testdata/release. It copied a part of IN to OUT under
// UntilEnd, with three tasks and then two. IN had the orders 1 to 300 without 290,
// and got five more afterwards.
func TestTheFirstReleasesCheckpointOpens(t *testing.T) {
	for _, tasks := range []int{1, 2, 3} {
		t.Run(fmt.Sprint(tasks, " tasks"), func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			if err := os.CopyFS(dir, os.DirFS("testdata/release")); err != nil {
				t.Fatal(err)
			}
			s := siteAt(t, natstest.Server(t, func(o *server.Options) { o.StoreDir = filepath.Join(dir, "server") }))
			opts := []topo.Option{topo.Checkpoints(filepath.Join(dir, "checkpoints"), hangLimit), topo.Parallelism("orders", tasks)}
			s.refused(s.run(app{s.reading("IN"), s.publishing("out")}, opts...), "UntilEnd was added or removed")
			s.must(s.run(app{s.reading("IN", jetstream.UntilEnd()), s.publishing("out")}, opts...))
			s.yields(s.reading("OUT", jetstream.UntilEnd()), 0, append(idRange(1, 289), idRange(291, 300)...))
		})
	}
}
