package webhook_test

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/connect/webhook"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/shipping"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// hangLimit only turns a deadlock into a failure.
const hangLimit = time.Minute

// A site is a handler, and the runs of a job that reads it.
type site struct {
	*testing.T
	hook *webhook.Handler[shipping.Order]
	// Each may be nil. onShip comes before an order counts as shipped.
	onNewShip func(*topo.Task)
	onShip    func(context.Context, shipping.Order) error

	mu      sync.Mutex
	shipped []int64
	joined  int // tasks
}

func newSite(t *testing.T, opts ...webhook.Option) *site {
	t.Helper()
	hook, err := webhook.NewHandler[shipping.Order](opts...)
	if err != nil {
		t.Fatal(err)
	}
	return &site{T: t, hook: hook}
}

func (s *site) NewOrders(t *shipping.OrdersTask) (topo.Spout, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.joined++
	return s.hook.Spout(t.Task, t.Out.Order)
}

func (s *site) NewShip(t *shipping.ShipTask) (shipping.ShipBolt, error) {
	if s.onNewShip != nil {
		s.onNewShip(t.Task)
	}
	return shipping.ShipFunc(func(ctx context.Context, o shipping.Order) error {
		if s.onShip != nil {
			if err := s.onShip(ctx, o); err != nil {
				return err
			}
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.shipped = append(s.shipped, o.ID)
		return nil
	}), nil
}

func (s *site) state() (shipped []int64, joined int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.shipped), s.joined
}

// start returns once a task has the handler. stop returns the run's error.
func (s *site) start(opts ...topo.Option) (stop func() error) {
	ctx, cancel := context.WithCancel(s.Context())
	_, before := s.state()
	result := make(chan error, 1)
	go func() {
		result <- shipping.NewShipping(s).Run(ctx, append(opts, topo.Logger(slog.New(slog.NewTextHandler(s.Output(), nil))))...)
	}()
	stop = sync.OnceValue(func() error {
		cancel()
		return <-result
	})
	s.Cleanup(func() { _ = stop() })
	await(s.T, func() bool {
		_, joined := s.state()
		return joined > before
	})
	return stop
}

// rareCheckpoints leaves it to the requests to bring them about.
func (s *site) rareCheckpoints() topo.Option { return topo.Checkpoints(s.TempDir(), 24*time.Hour) }

func await(t *testing.T, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(hangLimit); !condition(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("what the test waits for has not happened")
		}
	}
}

func (s *site) awaitLoad(requests, waiting, bytes int) {
	s.Helper()
	await(s.T, func() bool {
		r, w, b := s.hook.Load()
		return r == requests && w == waiting && b == bytes
	})
}

func (s *site) awaitShipped(want ...int64) {
	s.Helper()
	var got []int64
	await(s.T, func() bool {
		got, _ = s.state()
		return len(got) >= len(want)
	})
	if !slices.Equal(got, want) {
		s.Fatalf("shipped %v, want %v", got, want)
	}
}

func orders(ids ...int64) string {
	var lines strings.Builder
	for _, id := range ids {
		fmt.Fprintf(&lines, "{\"id\":%d,\"town\":\"\"}\n", id)
	}
	return lines.String()
}

func newPost(ctx context.Context, body io.Reader) *http.Request {
	return httptest.NewRequestWithContext(ctx, http.MethodPost, "/", body)
}

func serve(h http.Handler, r *http.Request) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, r)
	return w
}

func (s *site) post(body string) *httptest.ResponseRecorder {
	return serve(s.hook, newPost(s.Context(), strings.NewReader(body)))
}

func (s *site) postLater(ctx context.Context, body string) <-chan *httptest.ResponseRecorder {
	answer := make(chan *httptest.ResponseRecorder, 1)
	go func() { answer <- serve(s.hook, newPost(ctx, strings.NewReader(body))) }()
	return answer
}

// wantAnswer also checks the headers that every answer of that status has.
func wantAnswer(t *testing.T, w *httptest.ResponseRecorder, status int, words string) {
	t.Helper()
	if w.Code != status || !strings.Contains(w.Body.String(), words) {
		t.Errorf("got %d %q, want %d %q", w.Code, w.Body, status, words)
	}
	h, isPassing := w.Header(), status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable
	if h.Get("Content-Type") != "text/plain; charset=utf-8" || h.Get("X-Content-Type-Options") != "nosniff" || (h.Get("Retry-After") == "1") != isPassing {
		t.Errorf("a %d has the headers %v", w.Code, h)
	}
}
