package webhook_test

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/topoc-dev/topoc/runtime/connect/webhook"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/shipping"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func idRange(first, last int64) (ids []int64) {
	for id := first; id <= last; id++ {
		ids = append(ids, id)
	}
	return ids
}

// stall keeps the bolt in its handler until it is sent what to return.
func (s *site) stall() chan<- error {
	result := make(chan error)
	s.onShip = func(ctx context.Context, _ shipping.Order) error {
		select {
		case err := <-result:
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return result
}

func wantNoAnswer(t *testing.T, answer <-chan *httptest.ResponseRecorder) {
	t.Helper()
	time.Sleep(time.Second)
	if synctest.Wait(); len(answer) > 0 {
		t.Fatalf("the request has been answered %d", (<-answer).Code)
	}
}

func TestAHandlerOutlivesItsTasks(t *testing.T) {
	s := newSite(t)
	checkpoints := s.rareCheckpoints()
	for id, tasks := range []int{2, 5, 1} {
		wantAnswer(t, s.post(orders(9)), http.StatusServiceUnavailable, "not running")
		stop := s.start(checkpoints, topo.Parallelism("orders", tasks))
		wantAnswer(t, s.post(orders(int64(id))), http.StatusOK, "")
		if err := stop(); err != nil {
			t.Fatal(err)
		}
	}
	s.awaitShipped(0, 1, 2)
}

func TestTheAnswerWaitsForACompleteCheckpoint(t *testing.T) {
	for name, c := range map[string]struct {
		result error
		status int
	}{"which completes": {nil, http.StatusOK}, "which fails": {errors.New("broken"), http.StatusServiceUnavailable}} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := newSite(t)
				result := s.stall()
				s.start(s.rareCheckpoints())
				answer := s.postLater(t.Context(), one)
				wantNoAnswer(t, answer)
				result <- c.result
				began := time.Now()
				if wantAnswer(t, <-answer, c.status, ""); time.Since(began) > time.Second {
					t.Error("the answer waited for the interval")
				}
			})
		})
	}
}

func TestTheLastCheckpointAnswersWhatItHolds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t, webhook.CheckpointPause(time.Hour))
		stop := s.start(s.rareCheckpoints())
		s.post(orders(1))
		answer := s.postLater(t.Context(), orders(2))
		wantNoAnswer(t, answer)
		if err := stop(); err != nil {
			t.Fatal(err)
		}
		wantAnswer(t, <-answer, http.StatusOK, "")
	})
}

func TestAStalledBoltFillsTheQueue(t *testing.T) {
	large := idRange(1, 10_000) // more than the link holds
	for name, c := range map[string]struct {
		checkpoints bool
		result      error
		status      int // of the request that is being emitted
	}{
		"then a stop":                     {false, nil, http.StatusOK},
		"then a stop with checkpoints":    {true, nil, http.StatusOK},
		"then a failure":                  {false, errors.New("broken"), http.StatusServiceUnavailable},
		"then a failure with checkpoints": {true, errors.New("broken"), http.StatusServiceUnavailable},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := newSite(t, webhook.MaxRequests(3))
				result := s.stall()
				var opts []topo.Option
				if c.checkpoints {
					opts = append(opts, s.rareCheckpoints())
				}
				stop := s.start(opts...)
				emitted := s.postLater(t.Context(), orders(large...))
				wantNoAnswer(t, emitted)
				waiting, other := s.postLater(t.Context(), one), s.postLater(t.Context(), one)
				s.awaitLoad(3, 2, 2*len(one))
				wantAnswer(t, s.post(one), http.StatusTooManyRequests, "")

				go func() { _ = stop() }()
				synctest.Wait()
				result <- c.result
				close(result)
				wantAnswer(t, <-emitted, c.status, "")
				wantAnswer(t, <-waiting, http.StatusServiceUnavailable, "the job stopped")
				wantAnswer(t, <-other, http.StatusServiceUnavailable, "the job stopped")
				if err := stop(); !errors.Is(err, c.result) {
					t.Fatalf("the run returned %v", err)
				} else if err == nil {
					s.awaitShipped(large...)
				}
				s.awaitLoad(0, 0, 0)
			})
		})
	}
}

func TestASenderThatLeavesFreesItsPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t)
		result, large := s.stall(), idRange(1, 10_000)
		s.start(s.rareCheckpoints())
		ctx, leave := context.WithCancel(t.Context())
		emitted := s.postLater(ctx, orders(large...))
		wantNoAnswer(t, emitted)
		waiting := s.postLater(ctx, one)
		s.awaitLoad(2, 1, len(one))
		leave()
		wantAnswer(t, <-emitted, http.StatusServiceUnavailable, "cancelled")
		wantAnswer(t, <-waiting, http.StatusServiceUnavailable, "cancelled")
		s.awaitLoad(0, 0, 0)
		close(result)
		wantAnswer(t, s.post(orders(0)), http.StatusOK, "")
		s.awaitShipped(append(large, 0)...)
	})
}

func TestSteadyRequestsShareCheckpoints(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const senders, each = 40, 10
		s := newSite(t)
		var checkpoints atomic.Int64
		s.onNewShip = func(t *topo.Task) {
			t.OnCheckpoint(func(context.Context, uint64) error {
				checkpoints.Add(1)
				return nil
			})
		}
		s.start(s.rareCheckpoints(), topo.Parallelism("orders", 3))
		began := time.Now()
		var all sync.WaitGroup
		for sender := range int64(senders) {
			all.Go(func() {
				for i := range int64(each) {
					time.Sleep(time.Duration(sender) * time.Millisecond)
					wantAnswer(t, s.post(orders(sender*each+i)), http.StatusOK, "")
				}
			})
		}
		all.Wait()
		// A task may ask just as a checkpoint begins, which makes two of it.
		if took := time.Since(began); took > 2*time.Second || checkpoints.Load() > 2*(1+int64(took/(50*time.Millisecond))) {
			t.Errorf("%d checkpoints in %v", checkpoints.Load(), took)
		}
		if shipped, _ := s.state(); !slices.Equal(slices.Sorted(slices.Values(shipped)), idRange(0, senders*each-1)) {
			t.Errorf("shipped %v", shipped)
		}
	})
}

func TestAJobCatchesUpUnderSteadyRequests(t *testing.T) {
	s := newSite(t)
	ctx, cancel := context.WithTimeout(t.Context(), hangLimit)
	defer cancel()
	var senders sync.WaitGroup
	var accepted atomic.Int64
	for range 8 {
		senders.Go(func() {
			for ctx.Err() == nil {
				if s.post(one).Code == http.StatusOK {
					accepted.Add(1)
				} else {
					time.Sleep(time.Millisecond)
				}
			}
		})
	}
	err := shipping.NewShipping(s).Run(ctx, topo.UntilCaughtUp(), topo.Parallelism("orders", 2), topo.Logger(slog.New(slog.DiscardHandler)))
	if err != nil || ctx.Err() != nil {
		t.Error(err, ctx.Err())
	}
	cancel()
	senders.Wait()
	if shipped, _ := s.state(); int64(len(shipped)) != accepted.Load() {
		t.Errorf("%d orders were shipped, and %d accepted", len(shipped), accepted.Load())
	}
}

func TestAHandlerServesOneSpout(t *testing.T) {
	s := newSite(t)
	var err error
	s.onNewShip = func(t *topo.Task) { _, err = s.hook.SpoutTo(t, func(*shipping.Order) {}) }
	runErr := shipping.NewShipping(s).Run(t.Context(), topo.UntilCaughtUp(), topo.Logger(slog.New(slog.DiscardHandler)))
	if err = errors.Join(err, runErr); err == nil || !strings.Contains(err.Error(), "already; make one for each spout") {
		t.Errorf("got %v", err)
	}
}
