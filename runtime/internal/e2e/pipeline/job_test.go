//go:build unix

package pipeline

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/topoc-dev/topoc/internal/testservers/kafkatest"
	"github.com/topoc-dev/topoc/internal/testservers/natstest"
	"github.com/topoc-dev/topoc/internal/testservers/postgrestest"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/child"
)

// A setup is where a job runs.
type setup int

const (
	alone      setup = iota // one process, and the servers that all tests share
	ownServers              // one process, and servers that it may restart
	clustered               // two workers, and the shared servers
)

// lookPause spares the servers, since each look reads whole tables.
const lookPause = 100 * time.Millisecond

// A job is one pass over an input, by as many processes as it takes.
type job struct {
	*child.Stage
	setup setup
	flags []string
	slots int
	tasks int // of each component

	broker                     *kafkatest.Broker
	database                   *postgrestest.Server
	brokerRelay, databaseRelay *natstest.Relay

	workers []*worker // the living
	in      *inputTopic
	feed    *feed

	pool   *pgxpool.Pool
	topic  *outputTopic
	folder outputFolder
	audit  audit
}

// A worker is a process of the job.
type worker struct {
	*child.Actor
	isOpen   bool // it has tasks
	haltedAt moment
}

// newJob makes the outputs.
func newJob(t *testing.T, s setup) *job {
	if testing.Short() {
		t.Skip("it starts processes, and waits for leases and timeouts")
	}
	j := &job{setup: s, slots: 1, tasks: 2, broker: kafkatest.Shared(t), database: postgrestest.Shared(t)}
	j.Stage = child.NewStage(t)
	j.flags = []string{"-checkpoint-dir=state", "-transaction-timeout=4s"}
	switch s {
	case ownServers:
		// A broker that restarts has to wait for its old session to expire.
		j.broker = kafkatest.Start(t, "broker.session.timeout.ms=4000", "broker.heartbeat.interval.ms=500")
		j.database = postgrestest.Start(t)
	case clustered:
		// A frozen worker's transaction must be fenced, and not merely time out.
		j.slots, j.flags = 2, []string{"-workers=2", "-nats=" + natstest.Server(t).URL(), "-transaction-timeout=10m"}
	}

	url := j.database.Schema(t)
	var err error
	j.pool, err = pgxpool.New(t.Context(), url)
	j.Must(err)
	t.Cleanup(j.pool.Close)
	_, err = j.pool.Exec(t.Context(), schema)
	j.Must(err)
	j.topic = newOutputTopic(t, j.broker)
	j.folder = outputFolder{filepath.Join(j.Dir, lake), map[fileVersion][]parquetPayment{}}

	j.brokerRelay, j.databaseRelay = natstest.Proxy(t, j.broker.Addr()), natstest.Proxy(t, j.database.Addr())
	j.flags = append(j.flags, "-checkpoint-interval=200ms", "-out="+j.topic.name, "-broker="+j.brokerRelay.Addr(),
		"-database="+strings.Replace(url, j.database.Addr(), j.databaseRelay.Addr(), 1))
	return j
}

// startJob returns a job that reads Kafka, once it has published something.
func startJob(t *testing.T, s setup) *job {
	j := newJob(t, s)
	j.in = newInputTopic(t, j.broker)
	j.flags = append(j.flags, "-in-topic="+j.in.name)
	j.feed = startFeed(t, j.in)
	j.fillSlots()
	j.awaitFlow()
	return j
}

func (j *job) fillSlots() {
	for len(j.workers) < j.slots {
		j.addWorker()
	}
}

func (j *job) addWorker(flags ...string) {
	for _, component := range []string{"payments", "save_payments", "totals", "save_totals"} {
		flags = append(flags, fmt.Sprintf("-parallelism=%s=%d", component, j.tasks))
	}
	w := new(worker)
	w.Actor = j.Start("worker", append(flags, j.flags...), func(line string) bool {
		if line == opened || line == closed {
			w.isOpen = line == opened
		} else {
			w.haltedAt = moment(line)
		}
		return true
	})
	j.workers = append(j.workers, w)
}

// halt freezes the first worker that gets to a moment.
func (j *job) halt(m moment) *worker {
	w := j.workers[0] // the oldest, so that the slots take turns
	if m != anyTime {
		j.Must(os.WriteFile(filepath.Join(j.Dir, string(m)), nil, 0o600))
		j.Await("a worker to halt "+string(m), func() bool {
			i := slices.IndexFunc(j.workers, func(w *worker) bool { return w.haltedAt == m })
			if i >= 0 {
				w = j.workers[i]
				w.haltedAt = ""
			}
			return i >= 0
		})
	}
	w.Signal(syscall.SIGSTOP)
	return w
}

func (j *job) kill(w *worker) {
	w.End(os.Kill)
	j.workers = slices.DeleteFunc(j.workers, func(other *worker) bool { return other == w })
}

// stop ends every worker in order.
func (j *job) stop() {
	for _, w := range j.workers {
		// On a busy machine, a lease can run out at any time.
		if code := w.End(syscall.SIGTERM); code != 0 && !strings.Contains(w.Stderr(), "could not complete its last checkpoint") {
			j.T.Fatalf("%s exited with %d after SIGTERM", w.Name(), code)
		}
	}
	j.workers = nil
}

// look reads all outputs, and fails the test if the audit does.
func (j *job) look() {
	j.T.Helper()
	var v view
	var errs [5]error
	v.table, errs[0] = readTable[Payment](j.T.Context(), j.pool, "payments")
	v.totals, errs[1] = readTable[Total](j.T.Context(), j.pool, "totals")
	v.latest, errs[2] = readTable[Total](j.T.Context(), j.pool, "latest")
	v.topic, errs[3] = j.topic.read()
	v.files, errs[4] = j.folder.read()
	j.Must(errors.Join(errs[:]...))
	j.Must(j.audit.check(v, j.feed.added()))
}

// watch looks at the outputs until nothing is lacking.
func (j *job) watch(lack func() error) {
	j.T.Helper()
	child.Poll(func() bool {
		time.Sleep(lookPause)
		j.look()
		return lack() == nil
	}, j.T.Failed)
	j.Must(lack())
}

// awaitResults waits for all that follows from the input so far.
func (j *job) awaitResults() {
	j.T.Helper()
	input := j.feed.added()
	j.watch(func() error { return j.audit.missing(input, input[len(input)-1].At) })
}

// awaitFlow waits for new input, and for its results.
func (j *job) awaitFlow() {
	j.T.Helper()
	before := len(j.feed.added())
	j.Await("new input", func() bool { return len(j.feed.added()) > before })
	j.awaitResults()
	j.Note("TEST sees the job flowing")
}

func (j *job) awaitEndOfTopic() {
	j.T.Helper()
	j.watch(func() error {
		if !j.topic.isReadToEnd(j.T.Context()) {
			return errors.New("the topic still has an open transaction")
		}
		return nil
	})
}

// finish stops the input and then the job, which must have published all that is due and no more.
func (j *job) finish() {
	j.T.Helper()
	j.feed.stop()
	j.awaitResults()
	j.stop()
	j.awaitEndOfTopic()
	j.T.Logf("%d payments and %d totals are exact", len(j.audit.table), len(j.audit.totals))
}
