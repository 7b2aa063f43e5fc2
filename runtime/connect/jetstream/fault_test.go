package jetstream_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	natsjs "github.com/nats-io/nats.go/jetstream"

	"github.com/topoc-dev/topoc/internal/testservers/natstest"
	"github.com/topoc-dev/topoc/runtime/connect/jetstream"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/child"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/shipping"
	"github.com/topoc-dev/topoc/runtime/topo"
)

var (
	kills = flag.Int("kills", 10, "how many processes to kill")
	seed  = flag.Uint64("seed", 1, "the seed of the moments and parallelisms")
)

const childURL = "JETSTREAM_TEST_CHILD_URL"

func TestMain(m *testing.M) {
	if child.Role() != "" {
		runChild(os.Getenv(childURL))
	}
	os.Exit(m.Run())
}

// runChild copies IN to OUT with ids and to PLAIN without, and counts each order in state.
func runChild(url string) {
	conn, err := nats.Connect(url)
	if err != nil {
		log.Fatal(err)
	}
	js, err := natsjs.New(conn)
	if err != nil {
		log.Fatal(err)
	}
	s := site{js: js}
	orders := func(t *shipping.OrdersTask) (topo.Spout, error) {
		spout, err := s.reading("IN", jetstream.UntilEnd())(t)
		return topo.SpoutFunc(func(ctx context.Context) error {
			time.Sleep(time.Duration(5+2*t.Index()) * time.Millisecond) // so that tasks drift apart
			return spout.Next(ctx)
		}), err
	}
	topo.Main(shipping.NewShipping(app{orders, func(t *shipping.ShipTask) (shipping.ShipFunc, error) {
		once, onceErr := s.publishing("out", byID)(t)
		plain, plainErr := s.publishing("plain")(t)
		t.OnCommit(func(context.Context, uint64) error {
			total := int64(0)
			for _, seen := range t.State.Seen.All() {
				total += *seen
			}
			fmt.Println(t.State.Seen.Len(), total)
			return nil
		})
		return func(ctx context.Context, o shipping.Order) error {
			*t.State.Seen.Current()++
			return errors.Join(once(ctx, o), plain(ctx, o))
		}, errors.Join(onceErr, plainErr)
	}}))
}

// child runs a process, kills it if told when, and returns its last committed counts.
func (s site) child(tasks, killAtCommit int, delay time.Duration) (distinct, total int64) {
	cmd := child.Command(s, "copier", "-checkpoint-dir", s.folder, "-checkpoint-interval", "3ms", "-parallelism", fmt.Sprint("orders=", tasks))
	cmd.Env = append(cmd.Env, childURL+"="+s.node.URL())
	commits, killed := 0, false
	process := child.Start(s, cmd, child.Hooks{Stdout: func(line string) {
		before := total
		if _, err := fmt.Sscan(line, &distinct, &total); err != nil {
			s.Errorf("the process printed %q: %v", line, err)
		}
		if total == before {
			return
		}
		if commits++; commits == killAtCommit {
			time.Sleep(delay)
			killed = cmd.Process.Kill() == nil
		}
	}})
	if process.Wait(); !cmd.ProcessState.Success() && !killed {
		s.Fatalf("%v\n%s", cmd.ProcessState, process.Stderr())
	}
	return distinct, total
}

func TestKilledProcessesKeepTheGuarantees(t *testing.T) {
	eachSite(t, func(s site) {
		s.configure(natsjs.StreamConfig{Name: "OUT", Duplicates: time.Hour})
		s.configure(natsjs.StreamConfig{Name: "PLAIN"})
		all := int64(*kills) * 800
		s.fill(1, all)
		random := rand.New(rand.NewPCG(*seed, 0))
		midInput := 0
		for kill := range *kills {
			if _, total := s.child(1+random.IntN(3), 2+random.IntN(2), time.Duration(random.Int64N(int64(10*time.Millisecond)))); total < all {
				midInput++
			}
			if kill == *kills/2 {
				s.node.Restart()
			}
		}
		if distinct, total := s.child(2, 0, 0); distinct != all || total != all {
			s.Errorf("the state has %d orders, %d times in all; want %d", distinct, total, all)
		}
		s.holds("OUT", all)
		copies, err := s.collect(s.reading("PLAIN", jetstream.UntilEnd()), 0)
		s.must(err)
		repeated := int64(len(copies)) - all
		if distinct := int64(len(slices.Compact(copies))); distinct != all {
			s.Errorf("PLAIN has %d of %d orders", distinct, all)
		}
		s.Logf("%d kills in the middle of the input; %d messages without an id were repeated", midInput, repeated)
		if midInput < *kills/4 {
			s.Error("too few kills came in the middle of the input")
		}
	})
}

// copyThrough copies IN to OUT in one run, with a fault early in a backlog of several fetches.
func (s site) copyThrough(fault func()) {
	const all = 2500
	s.fill(1, all)
	orders := func(t *shipping.OrdersTask) (topo.Spout, error) {
		spout, err := s.reading("IN", jetstream.UntilEnd())(t)
		steps := 0
		return topo.SpoutFunc(func(ctx context.Context) error {
			if steps++; steps == 4 && t.Index() == 0 {
				fault()
			}
			return spout.Next(ctx)
		}), err
	}
	s.must(s.run(app{orders, s.publishing("out")}, s.checkpoints, topo.Parallelism("orders", 2)))
	s.holds("OUT", all)
}

func TestAServerRestart(t *testing.T) {
	eachSite(t, func(s site) { s.copyThrough(s.node.Restart) })
}

func TestAConnectionThatLosesRepliesAndBreaks(t *testing.T) {
	s := newSite(t)
	relay := natstest.Proxy(t, s.node.Addr())
	s.through(natstest.Connect(t, relay.URL())).copyThrough(func() {
		relay.DropReplies()
		time.AfterFunc(300*time.Millisecond, relay.Restore)
	})
}

func TestALeaderIsKilled(t *testing.T) {
	for _, stream := range []string{"IN", "OUT"} {
		t.Run(stream, func(t *testing.T) {
			t.Parallel()
			natstest.EachRelease(t, func(t *testing.T, r natstest.Release) {
				nodes := r.Cluster(t)
				s := siteOn(t, nodes.Connect(), 3)
				s.copyThrough(nodes.StreamLeader(stream).Kill)
			})
		})
	}
}

func TestAStopNeedsNoServer(t *testing.T) {
	s := newSite(t)
	s.fill(1, 1)
	s.yields(func(t *shipping.OrdersTask) (topo.Spout, error) {
		return jetstream.Messages(t.Task, s.js, "IN", func(jetstream.Message) error {
			s.node.Kill()
			t.Out.Order.Emit(shipping.Order{ID: 1})
			return nil
		})
	}, 1, []int64{1}, s.checkpoints)
}
