package jetstream_test

import (
	"slices"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/internal/testservers/natstest"
	"github.com/topoc-dev/topoc/runtime/connect/jetstream"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/timedlines"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func (s site) putLines(lines ...string) {
	for chunk := range slices.Chunk(lines, 1000) {
		for _, line := range chunk {
			_, err := s.js.PublishAsync("in", []byte(line))
			s.must(err)
		}
		<-s.js.PublishAsyncComplete()
	}
}

func (s site) timedJob(opts ...jetstream.Option) *timedlines.Job {
	return &timedlines.Job{Spout: func(t *topo.Task, emit func(string)) (topo.Spout, error) {
		return jetstream.Messages(t, s.js, "IN", func(m jetstream.Message) error {
			emit(string(m.Data))
			return nil
		}, opts...)
	}}
}

func (s site) awaitResult(job *timedlines.Job, want timedlines.Result) {
	s.Helper()
	s.await(func() bool {
		got := job.Result()
		return len(got.Ordered)+len(got.Late) >= len(want.Ordered)+len(want.Late)
	})
	job.Has(s.T, want)
}

func TestTimedResultsDependOnTheStreamAlone(t *testing.T) {
	eachSite(t, func(s site) {
		lines := timedlines.Disordered(1, 4000)
		s.putLines(lines...)
		for _, tasks := range [][]int{{1}, {3}, {2, 5, 1, 3}} { // in each run
			job, checkpoints := s.timedJob(jetstream.UntilEnd()), topo.Checkpoints(s.TempDir(), 10*time.Millisecond)
			job.Lag = 2 * time.Second
			for i, n := range tasks {
				if job.Tasks, job.StopAfter = n, 500; i == len(tasks)-1 {
					job.StopAfter = 0
				}
				job.Run(s.T, checkpoints)
			}
			job.Has(s.T, timedlines.Expect(job.Lag, lines))
		}
	})
}

func TestSharesBecomeOneSplitWhenAStreamBecomesTimed(t *testing.T) {
	s := newSite(t)
	s.putLines("1 a", "2 a", "3 a", "4 a")
	job := s.timedJob()
	job.Tasks, job.Untimed = 3, true
	job.Run(t, s.checkpoints, topo.UntilCaughtUp())
	before := job.Result().Ordered
	s.putLines("6 z", "6 y", "5 late", "7 a")
	job.Untimed = false
	job.Run(t, s.checkpoints, topo.UntilCaughtUp())
	job.Has(t, timedlines.Result{Ordered: append(before, "6 z", "6 y"), Late: []string{"5 late"}})
}

func TestAQuietStreamBecomesIdle(t *testing.T) {
	s := newSite(t)
	s.putLines("1000 a", "2000 a")
	job := s.timedJob()
	job.Tasks, job.Idle = 3, 700*time.Millisecond // more than a heartbeat
	job.Start(t)
	want := timedlines.Result{Ordered: []string{"1000 a", "2000 a"}}
	s.awaitResult(job, want)
	s.putLines("2000 b")
	want.Late = []string{"2000 b"}
	s.awaitResult(job, want)
}

func TestAnOutageIsNoIdleTime(t *testing.T) {
	waitsOutATimeout(t)
	direct := newSite(t)
	relay := natstest.Proxy(t, direct.node.Addr())
	s := direct.through(natstest.Connect(t, relay.URL()))
	lines := timedlines.Lines(1, 1, 4, "a")
	direct.putLines(lines[:2]...)
	job := s.timedJob()
	job.Tasks, job.Idle = 2, 4*time.Second
	job.Start(t)
	s.awaitResult(job, timedlines.Result{Ordered: lines[:1]})
	relay.Cut()
	direct.putLines("2 b", lines[2], lines[3])
	time.Sleep(job.Idle + time.Second)
	relay.Restore()
	s.awaitResult(job, timedlines.Result{Ordered: []string{"1 a", "2 a", "2 b", "3 a", "4 a"}})
}
