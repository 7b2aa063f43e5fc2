package dashboard_test

import (
	"context"
	"encoding/json"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/topoc-dev/topoc/runtime/dashboard"
	"github.com/topoc-dev/topoc/runtime/dashboard/internal/analysis"
	"github.com/topoc-dev/topoc/runtime/stats"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func ask(h http.Handler, method, target string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, httptest.NewRequest(method, target, nil))
	return w
}

func get(h http.Handler, target string) *httptest.ResponseRecorder {
	return ask(h, http.MethodGet, target)
}

func TestHandlerWorksUnderAnyPrefix(t *testing.T) {
	h := dashboard.Handler(new(topo.Monitor))
	for _, mounted := range []http.Handler{h, http.StripPrefix("/a/b", h), http.StripPrefix("/a/b/", h)} {
		for name, want := range map[string]string{
			"": "text/html", "app.js": "text/javascript", "style.css": "text/css",
			"stats.json": "application/json", "metrics": "text/plain", "healthz": "text/plain",
		} {
			w := get(mounted, "/a/b/"+name)
			if w.Code != http.StatusOK || !strings.HasPrefix(w.Header().Get("Content-Type"), want) ||
				!strings.HasPrefix(w.Header().Get("Content-Security-Policy"), "default-src 'none'") {
				t.Errorf("%q: %d %v", name, w.Code, w.Header())
			}
		}
		for _, name := range []string{"missing", "..", "../handler.go"} {
			if w := get(mounted, "/a/b/"+name); w.Code != http.StatusNotFound {
				t.Errorf("%q: %d", name, w.Code)
			}
		}
	}
	if to := get(http.StripPrefix("/a/b", h), "/a/b").Header().Get("Location"); to != "./b/" {
		t.Errorf("without its slash, the page redirects to %q", to)
	}
}

func TestHandlerIsReadOnly(t *testing.T) {
	for method, want := range map[string]int{"HEAD": 200, "POST": 405, "PUT": 405, "DELETE": 405, "OPTIONS": 405} {
		if w := ask(dashboard.Handler(new(topo.Monitor)), method, "/stats.json"); w.Code != want {
			t.Errorf("%s: %d, want %d", method, w.Code, want)
		}
	}
}

func TestForeignHostsAreRefusedOnLoopback(t *testing.T) {
	for _, c := range []struct {
		local, host string
		want        int
	}{
		{"127.0.0.1", "127.0.0.1:80", 200}, {"127.0.0.1", "LocalHost", 200}, {"::1", "[::1]:80", 200}, {"::1", "job.localhost:80", 200},
		{"127.0.0.1", "example.com", 403}, {"::1", "localhost.example.com:80", 403}, {"127.0.0.1", "127.0.0.1.example.com", 403},
		{"192.0.2.1", "example.com", 200},
	} {
		ctx := context.WithValue(t.Context(), http.LocalAddrContextKey, &net.TCPAddr{IP: net.ParseIP(c.local)})
		w, r := httptest.NewRecorder(), httptest.NewRequestWithContext(ctx, http.MethodGet, "/", nil)
		r.Host = c.host
		dashboard.Handler(new(topo.Monitor)).ServeHTTP(w, r)
		if w.Code != c.want {
			t.Errorf("%+v: got %d", c, w.Code)
		}
	}
}

func TestRequestsShareAReading(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var readings int
		h := dashboard.NewHandler(func() stats.Job {
			readings++
			return stats.Job{}
		})
		for want := 1; want <= 2; want++ {
			for range 10 {
				go get(h, "/stats.json")
				go get(h, "/readyz")
			}
			synctest.Wait()
			if readings != want {
				t.Errorf("%d readings, want %d", readings, want)
			}
			time.Sleep(time.Second)
		}
	})
}

func TestHandlerFollowsARun(t *testing.T) {
	loggedURLs(t)
	synctest.Test(t, func(t *testing.T) {
		var m topo.Monitor
		h := dashboard.Handler(&m)
		expectReadiness := func(code int, state string) {
			t.Helper()
			if w := get(h, "/readyz"); w.Code != code || w.Body.String() != state+"\n" || get(h, "/healthz").Code != http.StatusOK {
				t.Errorf("want %d %s, got %d %s", code, state, w.Code, w.Body)
			}
		}
		expectReadiness(503, "waiting")
		stop := start(t, clicks(), topo.Watch(&m), topo.SimulateWorkers(2))
		time.Sleep(4 * time.Second)
		expectReadiness(200, "running")
		time.Sleep(3 * time.Second)

		var report analysis.Report
		noError(t, json.NewDecoder(get(h, "/stats.json").Body).Decode(&report))
		var found []string
		for _, f := range report.Findings {
			found = append(found, string(f.Kind)+" "+f.Component)
		}
		if got := strings.Join(found, ", "); got != "bottleneck geolocate, skew count_pages" {
			t.Errorf("findings: %s", got)
		}
		stop()
		time.Sleep(time.Second)
		expectReadiness(503, "ended")
	})
}

func TestMetrics(t *testing.T) {
	now := time.Unix(1000, 0)
	job := stats.Job{
		Topology: "t", State: stats.Running, Started: now, Time: now,
		Components: []stats.Component{
			{Name: "b", Tasks: []stats.Task{{ID: 1, In: 7, Busy: 1500 * time.Millisecond}, {ID: 2, Worker: 1, In: 9}, {ID: 3, Worker: 2}}},
			{Name: "s", Spout: true, Tasks: []stats.Task{{ID: 4, Out: 16, SplitCount: 2, Backlog: stats.Backlog{Bytes: 512}}}},
		},
		Splits: []stats.Split{
			{Component: "s", Task: 4, Source: "files", ID: `a"b.log`, Unit: "bytes", Backlog: stats.Backlog{Bytes: 512}},
			{Component: "s", Task: 4, Source: "orders", ID: "0", Unit: "messages"},
		},
		Edges:       []stats.Edge{{From: "s", To: "b", Stream: "S", Tuples: []uint64{7, 9, 0}}},
		Workers:     []stats.Worker{{Host: "other", Time: now}, {Index: 1, Local: true, Time: now}, {Index: 2}},
		Checkpoints: stats.Checkpoints{Enabled: true, Completed: 3},
	}
	expect := func(target string, want map[string]bool) {
		t.Helper()
		body := get(dashboard.NewHandler(func() stats.Job { return job }), target).Body.String()
		for text, present := range want {
			if strings.Contains(body, text) != present {
				t.Errorf("%s: want %q to be there: %v", target, text, present)
			}
		}
	}
	const (
		theirs      = `topoc_task_busy_seconds_total{component="b",task="1",topology="t",worker="0"} 1.5`
		ours        = `topoc_task_tuples_in_total{component="b",task="2",topology="t",worker="1"} 9`
		edge        = `topoc_edge_tuples_total{from="s",input="0",stream="S",task="2",to="b",topology="t"} 9`
		checkpoints = `topoc_checkpoint_completed_total{topology="t"} 3`
	)
	expect("/metrics", map[string]bool{theirs: true, ours: true, edge: true, checkpoints: true, `task="3"`: false, "go_goroutines": true})
	expect("/metrics", map[string]bool{
		`topoc_task_backlog_bytes{component="s",task="4",topology="t",worker="0"} 512`:                       true,
		`topoc_split_backlog_bytes{component="s",source="files",split="a\"b.log",task="4",topology="t"} 512`: true,
		`topoc_split_backlog_messages{component="s",source="orders",split="0",task="4",topology="t"} 0`:      true,
		`topoc_task_backlog_bytes{component="b"`:                                                             false,
	})
	expect("/metrics", map[string]bool{"watermark": false, "task_late": false, "task_held": false, "task_pending": false, "task_waiting": false})
	expect("/metrics?scope=worker", map[string]bool{"backlog": false, theirs: false, ours: true, edge: true, checkpoints: false})
	expect("/metrics?scope=task", map[string]bool{"scope must be job or worker": true, ours: false})
	job.State = stats.Waiting
	expect("/metrics", map[string]bool{`topoc_running{topology="t"} 0`: true, ours: false})
}
