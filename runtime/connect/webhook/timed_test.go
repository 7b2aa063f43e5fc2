package webhook_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/e2e/mesh"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/shipping"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/timedlines"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// timedJob takes an order's town for a line.
func (s *site) timedJob() *timedlines.Job {
	return &timedlines.Job{Spout: func(t *topo.Task, emit func(string)) (topo.Spout, error) {
		return s.hook.SpoutTo(t, func(o *shipping.Order) { emit(o.Town) })
	}}
}

func (s *site) postLines(lines ...string) {
	s.Helper()
	synctest.Wait()
	for _, line := range lines {
		town, _ := json.Marshal(line)
		wantAnswer(s.T, s.post(strings.Replace(one, `"a"`, string(town), 1)), http.StatusOK, "")
	}
	time.Sleep(time.Second)
	synctest.Wait()
}

func TestTimeGoesByAllRequestsAtAnyParallelism(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t)
		job, checkpoints := s.timedJob(), s.rareCheckpoints()
		job.Lag = 2 * time.Second
		lines := timedlines.Disordered(1, 80)
		for i, tasks := range []int{3, 1, 4, 2} {
			job.Tasks = tasks
			stop := job.Start(t, checkpoints)
			s.postLines(lines[i*20 : (i+1)*20]...)
			stop()
		}
		job.Start(t, checkpoints)
		s.postLines("100000 the end") // which is held
		job.Has(t, timedlines.Expect(job.Lag, lines))
	})
}

func TestASpoutWithNoRequestsBecomesIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t)
		job := s.timedJob()
		job.Tasks, job.Idle = 2, time.Minute
		job.Start(t)
		s.postLines("1000 a", "2000 a")
		job.HasOrdered(t, "1000 a")
		time.Sleep(2 * time.Minute)
		s.postLines("2000 b")
		job.Has(t, timedlines.Result{Ordered: []string{"1000 a", "2000 a"}, Late: []string{"2000 b"}})
	})
}

func TestEachWorkerHasAHandlerOfItsOwn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		workers := []*site{newSite(t), newSite(t), newSite(t)}
		var hasTask [3]atomic.Bool
		job := &timedlines.Job{Tasks: 2, Idle: time.Minute, Spout: func(t *topo.Task, emit func(string)) (topo.Spout, error) {
			hasTask[t.Worker()].Store(true)
			return workers[t.Worker()].timedJob().Spout(t, emit)
		}}
		job.Start(t, mesh.WithStore(t, len(workers)).Option())
		synctest.Wait()
		var serving []*site
		for i, s := range workers {
			if hasTask[i].Load() {
				serving = append(serving, s)
			} else {
				wantAnswer(t, s.post(one), http.StatusServiceUnavailable, "not running")
			}
		}
		serving[0].postLines("1000 a", "3000 a", "5000 a")
		serving[1].postLines("2000 b")
		job.HasOrdered(t, "1000 a")
		for range 3 { // while the second becomes idle
			time.Sleep(30 * time.Second)
			serving[0].postLines("5000 a")
		}
		job.HasOrdered(t, "1000 a", "2000 b", "3000 a")
	})
}
