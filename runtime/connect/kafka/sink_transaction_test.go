package kafka

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/topoc-dev/topoc/internal/testservers/kafkatest"
	"github.com/topoc-dev/topoc/runtime/connect"
)

// A sinkHistory is a job whose exactly-once sinks a test calls by hand.
type sinkHistory struct {
	*outlet
	lineage   string
	savepoint []connect.Batch[recordBatch] // if the job starts from one
}

func newSinkHistory(t *testing.T) sinkHistory {
	t.Parallel()
	o := newOutlet(t, 2).inTransactions()
	return sinkHistory{outlet: o, lineage: kafkatest.Name(t)}
}

// beside returns another job with the same commit topic.
func (h sinkHistory) beside(t *testing.T) sinkHistory {
	o := newOutlet(t, 2)
	o.exactlyOnce, o.commitTopic = true, h.commitTopic
	return sinkHistory{outlet: o, lineage: kafkatest.Name(t)}
}

// batch has the orders from first to last, on both partitions.
func (h sinkHistory) batch(epoch uint64, task int, checkpoint uint64, first, last int) connect.Batch[recordBatch] {
	var b batchBuilder
	for id := first; id <= last; id++ {
		b.add(&kgo.Record{Topic: h.topic, Key: fmt.Append(nil, id), Value: fmt.Appendf(nil, `{"id":%d}`, id)})
	}
	id := connect.BatchID{Lineage: h.lineage, Epoch: epoch, Task: task, Checkpoint: checkpoint}
	return connect.Batch[recordBatch]{BatchID: id, Value: recordBatch{h.commitTopic, b.take()}}
}

// A handSink is repeated after transient errors, as by a writer.
type handSink struct {
	*transactionalSink
	h     sinkHistory
	abort context.CancelFunc
	ctx   context.Context
}

func (h sinkHistory) open(epoch uint64, task, tasks int, opts ...kgo.Opt) handSink {
	to := &destination{name: "sink", log: h.logger(), topic: h.topic, commitTopic: h.commitTopic}
	quick := []kgo.Opt{kgo.RetryBackoffFn(func(int) time.Duration { return 5 * time.Millisecond }), kgo.MetadataMinAge(10 * time.Millisecond)}
	h.must(to.open(h.Context(), slices.Concat(h.client, quick, opts)))
	start := connect.Start[recordBatch]{Checkpointing: true, Lineage: h.lineage, Epoch: epoch, FromSavepoint: h.savepoint != nil, Restored: h.savepoint}
	s := handSink{transactionalSink: newTransactionalSink(to, start, task, tasks), h: h}
	s.ctx, s.abort = context.WithTimeout(h.Context(), sinkHangLimit)
	h.Cleanup(func() { h.must(s.Close()) })
	return s
}

func (s handSink) repeat(call func() error) error {
	for ; ; time.Sleep(5 * time.Millisecond) {
		err := call()
		if !connect.IsTransient(err) || s.ctx.Err() != nil {
			return err
		}
	}
}

func (s handSink) commit(batches ...connect.Batch[recordBatch]) error {
	for _, batch := range batches {
		if err := s.repeat(func() error { return s.Commit(s.ctx, batch) }); err != nil {
			return err
		}
	}
	return nil
}

func (s handSink) begin(batches ...connect.Batch[recordBatch]) error {
	if err := s.repeat(func() error { return s.Begin(s.ctx) }); err != nil {
		return err
	}
	return s.commit(batches...)
}

// A tripwire stops a sink's connections at one request: the first of its kind, or the n-th of any.
type tripwire struct {
	kind kmsg.Key
	n    int32
	// losesAnswer lets the request through and cuts its connection. Otherwise all
	// connections are frozen from before that request until release.
	losesAnswer bool

	armed    atomic.Bool
	seen     atomic.Int32
	tripped  atomic.Bool
	released chan struct{}
	release  func()
}

func (w *tripwire) dialer(t *testing.T) kgo.Opt {
	w.released = make(chan struct{})
	w.release = sync.OnceFunc(func() { close(w.released) })
	context.AfterFunc(t.Context(), w.release)
	return kgo.Dialer(func(ctx context.Context, network, addr string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, addr)
		if err != nil {
			return nil, err
		}
		return &trippingConn{Conn: conn, wire: w}, nil
	})
}

type trippingConn struct {
	net.Conn
	wire   *tripwire
	isDeaf atomic.Bool
}

func (c *trippingConn) Write(request []byte) (int, error) {
	w, kind := c.wire, kmsg.Key(binary.BigEndian.Uint16(request[4:]))
	if w.armed.Load() && kind != kmsg.ApiVersions && (w.seen.Add(1) == w.n || w.n == 0 && kind == w.kind) && !w.tripped.Swap(true) {
		c.isDeaf.Store(w.losesAnswer)
	}
	if w.tripped.Load() && !w.losesAnswer {
		<-w.released
	}
	return c.Conn.Write(request)
}

func (c *trippingConn) Read(answer []byte) (int, error) {
	n, err := c.Conn.Read(answer)
	if c.isDeaf.Load() {
		return 0, errors.Join(net.ErrClosed, c.Close())
	}
	return n, err
}

// frozen runs work until the wire trips or it ends. The result wakes it, and returns its error.
func (h sinkHistory) frozen(wire *tripwire, work func() error) (wake func() error) {
	var err error
	var ended atomic.Bool
	var running sync.WaitGroup
	wire.armed.Store(true)
	running.Go(func() {
		err = work()
		ended.Store(true)
	})
	h.Cleanup(running.Wait)
	h.await("the fault", func() bool { return wire.tripped.Load() || ended.Load() })
	return func() error {
		wire.release()
		running.Wait()
		return err
	}
}

// atEachRequest plays a fault at each request of a start and two commits.
func atEachRequest(t *testing.T, play func(h sinkHistory, wire *tripwire)) {
	first, counter := newSinkHistory(t), &tripwire{n: -1}
	first.must(first.open(1, 0, 1).begin()) // makes the commit topic
	s := first.open(2, 0, 1, counter.dialer(t))
	counter.armed.Store(true)
	first.must(s.begin(first.batch(2, 0, 1, 1, 4), first.batch(2, 0, 2, 5, 8)))
	if counter.seen.Load() < 10 {
		t.Fatalf("only %d requests were seen", counter.seen.Load())
	}
	for n := range counter.seen.Load() {
		t.Run(fmt.Sprint(n+1), func(t *testing.T) {
			if testing.Short() && n%3 != 0 {
				t.Skip("-short takes every third request")
			}
			t.Parallel()
			play(first.beside(t), &tripwire{n: n + 1})
		})
	}
}

// Until it wakes, the predecessor is also one that has crashed there.
func TestAPredecessorFrozenAtAnyRequestRepeatsNothing(t *testing.T) {
	atEachRequest(t, func(h sinkHistory, wire *tripwire) {
		restored := []connect.Batch[recordBatch]{h.batch(1, 0, 1, 1, 4), h.batch(1, 0, 2, 5, 8)}
		predecessor := h.open(1, 0, 1, wire.dialer(h.T))
		wake := h.frozen(wire, func() error { return predecessor.begin(restored...) })
		successor := h.open(2, 0, 1)
		h.must(successor.begin(restored...))
		h.holds(8)
		err := wake()
		if err == nil { // it had heard of its last commit
			err = predecessor.commit(h.batch(1, 0, 3, 100, 101))
		}
		h.refused(err, "a later run of the job has taken over")
		h.must(successor.commit(h.batch(2, 0, 3, 9, 12)))
		h.holds(12)
	})
}

func TestAnAnswerLostAtAnyRequestRepeatsNothing(t *testing.T) {
	atEachRequest(t, func(h sinkHistory, wire *tripwire) {
		wire.losesAnswer = true
		s := h.open(1, 0, 1, wire.dialer(h.T), kgo.RequestRetries(0)) // or franz-go would hide most from the sink
		wire.armed.Store(true)
		h.must(s.begin(h.batch(1, 0, 1, 1, 4), h.batch(1, 0, 2, 5, 8)))
		h.holds(8)
	})
}

// leaveOpen freezes a sink just before it commits a batch.
func (h sinkHistory) leaveOpen(batch connect.Batch[recordBatch], tasks int, timeout time.Duration) (wake func() error) {
	wire := &tripwire{kind: kmsg.EndTxn}
	s := h.open(batch.Epoch, batch.Task, tasks, wire.dialer(h.T), kgo.TransactionTimeout(timeout))
	h.must(s.begin())
	return h.frozen(wire, func() error { return s.commit(batch) })
}

func TestATransactionThatTimesOutLosesNothing(t *testing.T) {
	h := newSinkHistory(t)
	wake := h.leaveOpen(h.batch(1, 0, 1, 1, 4), 1, 2*time.Second)
	h.holds(0) // once the broker has aborted it
	h.must(wake())
	h.holds(4)
}

func TestAGoneTasksTransactionIsAborted(t *testing.T) {
	h := newSinkHistory(t)
	h.leaveOpen(h.batch(1, 2, 9, 100, 104), 3, 2*sinkHangLimit)
	if _, isOpen := h.committed(h.topic); !isOpen {
		t.Fatal("no transaction is open")
	}
	h.must(h.open(2, 0, 2).begin(h.batch(2, 0, 5, 1, 4))) // from a checkpoint that has no task 2
	h.holds(4)
}

func TestGoingBackToASavepointAbortsWhatWasLeftOpen(t *testing.T) {
	h := newSinkHistory(t)
	h.leaveOpen(h.batch(1, 2, 9, 100, 104), 3, 2*sinkHangLimit)
	back := h
	back.lineage, back.savepoint = h.lineage+"S", []connect.Batch[recordBatch]{h.batch(1, 0, 5, 50, 54)}
	h.must(back.open(2, 0, 2).begin(back.batch(2, 0, 6, 1, 4)))
	h.holds(4)
}

func TestAnotherJobsOpenTransactionHoldsUpNoCommit(t *testing.T) {
	h := newSinkHistory(t)
	other := sinkHistory{outlet: h.outlet, lineage: "other"}
	wake := other.leaveOpen(other.batch(7, 0, 1, 5, 8), 1, 2*sinkHangLimit)
	h.must(h.open(1, 0, 1).begin(h.batch(1, 0, 1, 1, 4)))
	h.must(h.open(2, 0, 1).begin(h.batch(1, 0, 1, 1, 4)))
	h.must(wake())
	h.holds(8)
}

func TestGoingBackToACheckpointAndForthAgain(t *testing.T) {
	h := newSinkHistory(t)
	h.must(h.open(1, 0, 1).begin(h.batch(1, 0, 1, 1, 2), h.batch(1, 0, 2, 3, 4)))
	h.must(h.open(2, 0, 1).begin(h.batch(1, 0, 1, 1, 2), h.batch(2, 0, 2, 5, 6)))
	h.holds(6)
	h.must(h.open(3, 0, 1).begin(h.batch(1, 0, 2, 3, 4), h.batch(1, 0, 3, 7, 8)))
	h.holds(8)
}

func TestACommitRecordRemembersTheLatestEpochs(t *testing.T) {
	var record commitRecord
	for epoch := range uint64(rememberedEpochs + 2) {
		record = record.with(connect.BatchID{Epoch: 10 + 2*epoch, Checkpoint: 4}).with(connect.BatchID{Epoch: 10 + 2*epoch, Checkpoint: 5})
	}
	if len(record.Published) != rememberedEpochs {
		t.Errorf("the record has %d epochs", len(record.Published))
	}
	for id, want := range map[connect.BatchID]bool{
		{Epoch: 10, Checkpoint: 6}: true, {Epoch: 14, Checkpoint: 5}: true, {Epoch: 14, Checkpoint: 6}: false,
		{Epoch: 15, Checkpoint: 1}: false, {Epoch: 99, Checkpoint: 1}: false,
	} {
		if record.has(id) != want {
			t.Errorf("has(%+v) is not %v", id, want)
		}
	}
}

func TestALostCommitRecordIsWarnedOf(t *testing.T) {
	h := newSinkHistory(t)
	s, batch := h.open(2, 0, 1), h.batch(1, 0, 1, 1, 4)
	s.restored[laneOf(batch)] = true
	h.must(s.begin(batch))
	if h.holds(4); !h.log.Has("may be published twice") {
		t.Error("no warning")
	}
}

func TestTheSinksStoredForms(t *testing.T) {
	h := newSinkHistory(t)
	h.lineage = "abc"
	h.must(h.open(7, 1, 2).begin(h.batch(5, 1, 3, 1, 1)))
	entries := h.settled(h.commitTopic)
	if last := entries[len(entries)-1]; string(last.Key) != "abc-1" || string(last.Value) != `{"epoch":7,"published":[{"epoch":5,"checkpoint":3}]}` {
		t.Errorf("the commit record is %s: %s", last.Key, last.Value)
	}
	if id := (lane{"commits", "abc", 1}).transactionalID(); id != "commits-abc-1" {
		t.Errorf("the transactional id is %s", id)
	}
}

func TestABatchsStoredForm(t *testing.T) {
	records := []kgo.Record{
		{Topic: "a", Key: []byte{}, Value: []byte("v"), Timestamp: time.UnixMilli(0), Headers: []kgo.RecordHeader{{Key: "h"}, {Key: "", Value: []byte("x")}}},
		{Topic: "a", Key: []byte("k")},
		{Topic: "b", Value: []byte{}, Timestamp: time.UnixMilli(200)},
	}
	const want = "\x02a\x01\x01\x02v\x02\x02h\x00\x01\x02x" + "\x00\x00\x02k\x00\x00" + "\x02b\xc9\x01\x00\x01\x00"
	var b batchBuilder
	for i := range records {
		b.add(&records[i])
	}
	if got := b.take(); string(got) != want {
		t.Errorf("the records are stored as %q", got)
	}
	if stored, err := json.Marshal(recordBatch{"c", []byte{1}}); err != nil || string(stored) != `{"commitTopic":"c","records":"AQ=="}` {
		t.Errorf("a batch is stored as %s: %v", stored, err)
	}
	for size := range len(want) + 1 {
		err := recordBatch{Records: []byte(want[:size])}.each(func(r *kgo.Record) error {
			b.add(r)
			return nil
		})
		isWhole := slices.Contains([]int{0, 13, 19, len(want)}, size)
		if again := b.take(); isWhole != (err == nil) || isWhole && string(again) != want[:size] {
			t.Errorf("the first %d bytes are read as %q: %v", size, again, err)
		}
	}
}

func TestTheLogOfADeposedLeaderRepeatsNoBatch(t *testing.T) {
	h := newSinkHistory(t)
	batch := h.batch(1, 0, 1, 1, 4)
	h.must(h.open(1, 0, 1).begin(batch))

	// An empty topic stands for the log of a broker that was cut off before that commit.
	s := h.open(2, 0, 1)
	stale, err := openCommitLog(s.ctx, s.admin, h.broker.Topic(t, 1, "cleanup.policy=compact"))
	h.must(err)
	h.must(s.repeat(func() error { return s.settle(s.hold(s.ctx, s.own)) }))
	s.tenure.record.Published, s.tenure.unconfirmed = nil, stale
	h.must(s.commit(batch))
	h.holds(4)
}
