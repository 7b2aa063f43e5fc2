package file_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/topoc-dev/topoc/runtime/connect"
	"github.com/topoc-dev/topoc/runtime/connect/file"
	"github.com/topoc-dev/topoc/runtime/topo"
	"github.com/topoc-dev/topoc/runtime/topoimpl"
)

var modelSeeds = flag.Int("model-seeds", 30, "how many histories TestEveryLineArrivesOnce plays")

// TestEveryLineArrivesOnce plays random histories of logs and of the job that follows them.
// A line may be missing only if it was destroyed, and the job has warned of that log since.
// The one other excuse is a warning that a name may or may not be a rotation's.
func TestEveryLineArrivesOnce(t *testing.T) {
	for seed := range *modelSeeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				m := &model{T: t, rand: rand.New(rand.NewPCG(uint64(seed), 0)), checkpoints: t.TempDir(), published: map[string]int{}}
				m.timed = seed%5 == 4 // watermarks change the order of reading, and how a file is handed over
				m.play()
			})
		})
	}
}

type model struct {
	*testing.T
	rand        *rand.Rand
	logs        []*modelLog
	checkpoints string
	timed       bool
	job         *modelJob // nil while it is down

	mu        sync.Mutex
	history   []string // what happened and what was logged, in order
	published map[string]int
	committed []connect.BatchID
}

type modelJob struct {
	stop   context.CancelFunc
	kill   func(error)
	result chan error
}

var errKilled = errors.New("killed")

func (m *model) note(format string, args ...any) (index int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.history = append(m.history, time.Now().Format("04:05.000 ")+fmt.Sprintf(format, args...))
	return len(m.history)
}

func (m *model) Write(line []byte) (int, error) {
	m.note("    %s", strings.TrimSpace(string(line)))
	return len(line), nil
}

func oneOf[E any](m *model, choices ...E) E { return choices[m.rand.IntN(len(choices))] }

// pause lets anything from no listing to a file's settling go by.
func (m *model) pause() {
	time.Sleep(oneOf[time.Duration](m, 1, 1, 1, 7, 30, 260, 260, 600, 1300, 6500) * time.Millisecond)
}

func (m *model) play() {
	folder := m.TempDir()
	for _, name := range []string{"app", "web"} {
		m.logs = append(m.logs, newModelLog(m, folder, name))
	}
	m.runUntilCaughtUp() // what is rotated before the first checkpoint is older than the job
	for range 40 {
		switch n := m.rand.IntN(10); {
		case n > 1:
			oneOf(m, m.logs...).change()
		case m.job != nil:
			m.end(n == 0)
		case m.rand.IntN(4) == 0:
			m.runUntilCaughtUp()
		default:
			m.start()
		}
		m.pause()
	}
	if m.job != nil {
		m.end(oneOf(m, true, false))
	}
	for _, l := range m.logs {
		l.endLine()
	}
	m.runUntilCaughtUp()
	for _, l := range m.logs {
		l.check()
	}
	if m.Failed() {
		m.Log("\n" + strings.ReplaceAll(strings.Join(m.history, "\n"), folder+"/", ""))
	}
}

func (m *model) isPublished(line string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.published[line] > 0
}

func (m *model) runUntilCaughtUp() {
	m.start(topo.UntilCaughtUp())
	select {
	case err := <-m.job.result:
		m.job.result <- err
	case <-time.After(time.Minute):
		m.Error("the job does not catch up")
	}
	m.end(false)
}

func (m *model) end(kills bool) {
	m.note("end, by a kill: %t", kills)
	if kills {
		m.job.kill(errKilled)
	} else {
		m.job.stop()
	}
	if err := <-m.job.result; err != nil && !errors.Is(err, errKilled) {
		m.Errorf("the run failed: %v", err)
	}
	m.job.stop()
	m.job = nil
}

func (m *model) start(opts ...topo.Option) {
	ctx, stop := context.WithCancel(m.Context())
	job := &modelJob{stop: stop, result: make(chan error, 1)}
	tasks, delay := 1+m.rand.IntN(3), oneOf[time.Duration](m, 0, 0, 0, 5)*time.Millisecond
	m.note("start with %d tasks and %v a line; until caught up: %t", tasks, delay, len(opts) > 0)
	var paths []string
	for _, l := range m.logs {
		paths = append(paths, l.pattern)
	}
	stream := topoimpl.Stream[string]{Name: "Line"}
	topology := topoimpl.NewTopology("model",
		topoimpl.Spout{
			Name: "read", Parallelism: tasks, Outputs: outputsOf(stream, m.timed),
			New: func(t *topo.Task) (topo.Spout, error) {
				out := topoimpl.Emitter[string](t, "Line")
				return file.Lines(t, paths, func(line string) {
					time.Sleep(delay)
					if out.Emit(line); m.timed {
						topoimpl.Emitter[time.Time](t, "Stamp").Emit(time.Now())
					}
				}, file.Follow())
			},
		},
		topoimpl.Bolt[*connect.Writer[string]]{
			Name: "publish", Parallelism: 1,
			Inputs: []topoimpl.Input[*connect.Writer[string]]{topoimpl.Subscription[*connect.Writer[string], string]{
				Stream: stream, From: []string{"read"}, By: topoimpl.Global[string](),
				Handler: func(w *connect.Writer[string]) func(context.Context, string) error { return w.Write },
			}},
			New: func(t *topo.Task) (*connect.Writer[string], error) {
				return connect.NewWriter(t, connect.SinkConfig[string, []string]{
					Name: "lines",
					Open: func(_ context.Context, start connect.Start[[]string]) (connect.Sink[string, []string], error) {
						job.kill = start.Fail
						return &modelSink{model: m}, nil
					},
				})
			},
		})
	logger := slog.New(slog.NewTextHandler(m, &slog.HandlerOptions{Level: slog.LevelWarn}))
	opts = append(opts, topo.Logger(logger), topo.Checkpoints(m.checkpoints, oneOf[time.Duration](m, 900, 4000)*time.Millisecond))
	go func() { job.result <- topology.Run(ctx, opts...) }()
	synctest.Wait()
	m.job = job
}

// A modelSink publishes the lines that a complete checkpoint holds.
type modelSink struct {
	model *model
	lines []string
}

func (s *modelSink) Write(_ context.Context, line string) error {
	if !strings.HasPrefix(line, "#") {
		s.lines = append(s.lines, line)
	}
	return nil
}

func (s *modelSink) Prepare(context.Context, connect.BatchID) (lines []string, _ error) {
	lines, s.lines = s.lines, nil
	return lines, nil
}

func (s *modelSink) Commit(_ context.Context, batch connect.Batch[[]string]) error {
	m := s.model
	if len(batch.Value) == 0 || slices.Contains(m.committed, batch.BatchID) {
		return nil
	}
	m.note("    publish %s", strings.Join(batch.Value, " "))
	m.mu.Lock()
	defer m.mu.Unlock()
	m.committed = append(m.committed, batch.BatchID)
	for _, line := range batch.Value {
		m.published[line]++
	}
	return nil
}
