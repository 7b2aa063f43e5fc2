package kafka

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/topoc-dev/topoc/runtime/connect"
)

const (
	// fullBatchBytes is the size at which a batch asks for a checkpoint.
	fullBatchBytes = 16 << 20
	// tidyingTime bounds what Close does for the sake of readers and the commit topic.
	tidyingTime = 5 * time.Second
	markerPoll  = 5 * time.Millisecond
)

// A transactionalSink publishes each record exactly once.
//
// A transaction cannot wait for a checkpoint: Kafka aborts it after a timeout, and its
// records would be lost. So the checkpoint holds the records, and a transaction lasts
// only as long as it takes to publish them. The writer repeats Commit, on some task of
// some run, until it succeeds, so no batch is lost. What remains is not to repeat one.
//
// Invariants:
//
//  1. A batch is published in one transaction, under the transactional id of its [lane],
//     together with a [commitRecord] that has it.
//  2. A [tenure] first gets a producer id for the lane, and then reads its commit record.
//     Before its first commit, it confirms that the broker which gave that was the leader.
//  3. A tenure commits only under that producer id, and ends at its first error.
//  4. A tenure publishes no batch that its commit record has, and nothing at all if
//     the record is of a higher epoch.
//
// Kafka gives out a producer id only once the last transaction of that transactional id
// has committed or aborted, and lets no earlier holder commit after that. So by 2 a tenure
// reads the outcome of all tenures before it, even of one that never heard it; and by 3
// what it has read is still true whenever it commits. By 1 the record has exactly the
// batches that are published, so by 4 none is published twice.
//
// None of this depends on time. A transaction that timed out, an id that expired, a
// restart of the broker and a lost answer are each an error, and the next tenure finds
// out what happened. A predecessor that wakes has an error too. Its next tenure ends that of
// the successor, which begins another; but it then reads the successor's epoch, and gives up.
type transactionalSink struct {
	*destination
	own           lane
	tasks         int
	epoch         uint64
	checkpointing bool
	restored      map[lane]bool // those with records in the restored checkpoint
	abandoned     string        // the lineage of the savepoint that the job has just gone back to

	batch  batchBuilder
	tenure *tenure // or nil
	// rulesAreFresh says that the topics' rules were read after the last refusal.
	rulesAreFresh bool
}

// A tenure is a producer's hold on a lane.
type tenure struct {
	*producer
	lane   lane
	id     producerIdentity
	record commitRecord
	// unconfirmed is the log that record was read from, until the tenure's first commit.
	unconfirmed *commitLog
	// knownTasks are those of the lineage that had a commit record at the start.
	knownTasks []int
}

type producerIdentity struct {
	id    int64
	epoch int16
}

func newTransactionalSink(to *destination, start connect.Start[recordBatch], task, tasks int) *transactionalSink {
	s := &transactionalSink{
		destination: to, own: lane{to.commitTopic, start.Lineage, task}, tasks: tasks,
		epoch: start.Epoch, checkpointing: start.Checkpointing, restored: map[lane]bool{},
	}
	for _, batch := range start.Restored {
		if start.FromSavepoint {
			s.abandoned = batch.Lineage
		} else if len(batch.Value.Records) > 0 {
			s.restored[laneOf(batch)] = true
		}
	}
	return s
}

// Begin records the epoch, which also shows that the user has all permissions.
func (s *transactionalSink) Begin(ctx context.Context) error {
	s.followRun(ctx)
	err := s.hold(ctx, s.own)
	if err == nil {
		err = s.tenure.transact(&s.tenure.record, nil)
	}
	if err == nil {
		err = s.abortLeftOpen(ctx, s.own.lineage, s.tenure.knownTasks)
	}
	if err == nil && s.abandoned != "" {
		err = s.abortAbandoned(ctx)
	}
	return s.settle(err)
}

// abortAbandoned ends the transactions of the future that the job has gone back from.
func (s *transactionalSink) abortAbandoned(ctx context.Context) error {
	log, err := openCommitLog(ctx, s.admin, s.commitTopic)
	if err != nil {
		return s.own.commitTopicCause(err)
	}
	records, err := log.read(ctx, s.abandoned)
	if err != nil {
		return s.own.commitTopicCause(err)
	}
	return s.abortLeftOpen(ctx, s.abandoned, slices.Sorted(maps.Keys(records)))
}

// abortLeftOpen ends the transactions of this task's share of the lanes that have lost theirs,
// as in a rescale. They would hold up readers until they time out.
func (s *transactionalSink) abortLeftOpen(ctx context.Context, lineage string, tasks []int) error {
	for _, task := range tasks {
		gone := lane{s.commitTopic, lineage, task}
		if gone == s.own || task%s.tasks != s.own.task {
			continue
		}
		request := kmsg.NewPtrInitProducerIDRequest()
		request.TransactionalID = new(gone.transactionalID())
		request.TransactionTimeoutMillis = int32(setting[time.Duration](s.admin, kgo.TransactionTimeout).Milliseconds())
		response, err := request.RequestWith(ctx, s.admin)
		if err == nil && response.ErrorCode != kerr.ConcurrentTransactions.Code { // which says that the abort has begun
			err = kerr.ErrorForCode(response.ErrorCode)
		}
		if err != nil {
			return cause(err)
		}
	}
	return nil
}

func (s *transactionalSink) Write(ctx context.Context, r *kgo.Record) error {
	if err := s.admit(ctx, r); err != nil {
		return err
	}
	s.batch.add(r)
	return nil
}

func (s *transactionalSink) Full() bool { return len(s.batch.data) >= fullBatchBytes }

func (s *transactionalSink) Prepare(context.Context, connect.BatchID) (recordBatch, error) {
	return recordBatch{CommitTopic: s.commitTopic, Records: s.batch.take()}, nil
}

func (s *transactionalSink) Commit(ctx context.Context, batch connect.Batch[recordBatch]) error {
	if len(batch.Value.Records) == 0 {
		return nil
	}
	err := s.publish(ctx, batch)
	if s.rulesAreFresh && isRefusedByBroker(err) { // for a reason that the topic's settings do not show
		if s.onRefused == nil {
			err = unhandledRefusal(err)
		} else if batch.Value.Records, err = s.sift(ctx, batch); err == nil {
			err = s.publish(ctx, batch)
		}
	}
	return s.settle(err)
}

func (s *transactionalSink) publish(ctx context.Context, batch connect.Batch[recordBatch]) error {
	if err := s.hold(ctx, laneOf(batch)); err != nil || s.tenure.record.has(batch.BatchID) {
		return err
	}
	t := s.tenure
	return t.transact(new(t.record.with(batch.BatchID)), func() error { return s.sendBatch(ctx, t.producer, batch.Value) })
}

var errNewIdentity = errors.New("the producer has got a new id")

// settle ends the tenure after an error, and says whether another is worth trying.
func (s *transactionalSink) settle(err error) error {
	if err == nil {
		s.rulesAreFresh = false
		return nil
	}
	s.release()
	err = fmt.Errorf("%s: %w", s.name, err)
	switch {
	case isUnfit(err):
	case isAny(err, errNewIdentity, kerr.ProducerFenced, kerr.InvalidProducerEpoch, kerr.InvalidProducerIDMapping, kerr.UnknownProducerID,
		kerr.OutOfOrderSequenceNumber, kerr.InvalidTxnState, kerr.TransactionAbortable, kerr.ConcurrentTransactions,
		kerr.TransactionCoordinatorFenced, kerr.OperationNotAttempted, kerr.UnknownServerError):
		return connect.Transient(fmt.Errorf("%w (the transaction has timed out, or another producer has used its id)", err))
	case !s.rulesAreFresh && (isRefusedByBroker(err) || isAny(err, kerr.UnknownTopicOrPartition, kerr.UnknownTopicID)):
		s.rulesAreFresh = true
		s.forgetRules()
		return connect.Transient(err)
	}
	return err
}

// hold begins a tenure of the lane, unless the sink has one.
func (s *transactionalSink) hold(ctx context.Context, l lane) error {
	if s.tenure != nil && s.tenure.lane == l {
		return nil
	}
	s.release()
	log, err := openCommitLog(ctx, s.admin, l.commitTopic)
	if err != nil {
		return l.commitTopicCause(err)
	}
	partitioner := commitPartitioner{setting[kgo.Partitioner](s.admin, kgo.RecordPartitioner), l.commitTopic}
	p, err := s.newProducer(nil, kgo.TransactionalID(l.transactionalID()), kgo.RecordPartitioner(partitioner))
	if err != nil {
		return err
	}
	t := &tenure{producer: p, lane: l, unconfirmed: log}
	s.tenure = t
	if t.id, err = t.identity(); err != nil {
		return err
	}
	records, err := log.read(ctx, l.lineage)
	if err != nil {
		return l.commitTopicCause(err)
	}
	record, found := records[l.task]
	if record.Epoch > s.epoch {
		return fmt.Errorf("a later run of the job has taken over: the commit topic %q has epoch %d, and this run %d", l.commitTopic, record.Epoch, s.epoch)
	}
	if !found && s.restored[l] {
		s.log.Warn("the commit topic has lost its record, so the checkpoint's records may be published twice", "connector", s.name, "topic", l.commitTopic, "key", l.key())
	}
	t.record, t.knownTasks = commitRecord{Epoch: s.epoch, Published: record.Published}, slices.Sorted(maps.Keys(records))
	return nil
}

// release aborts an open transaction if it can do so at once, for the sake of readers.
func (s *transactionalSink) release() {
	if s.tenure == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), abortGrace)
	defer cancel()
	s.tenure.stop(kgo.ErrClientClosed)
	_ = s.tenure.client.EndTransaction(ctx, kgo.TryAbort) // or else the next tenure does, or the timeout
	s.tenure.close()
	s.tenure = nil
}

// Close removes the commit record of a run without checkpoints, which no other run can need.
func (s *transactionalSink) Close() error {
	if s.tenure != nil {
		defer time.AfterFunc(tidyingTime, func() { s.endLife(context.DeadlineExceeded) }).Stop()
		if !s.checkpointing {
			_ = s.tenure.transact(nil, nil) // a record that stays does no harm
		}
		s.tenure.awaitMarkers()
	}
	s.release()
	s.close()
	return nil
}

// identity asks Kafka for a producer id if franz-go has none, or has dropped it.
func (t *tenure) identity() (producerIdentity, error) {
	id, epoch, err := t.client.ProducerID(t.ctx)
	if err != nil {
		return producerIdentity{}, t.explain(err)
	}
	return producerIdentity{id, epoch}, nil
}

func (t *tenure) explain(err error) error {
	if ended := t.err(); ended != nil {
		return ended
	}
	return fmt.Errorf("the transactional id %q: %w", t.lane.transactionalID(), cause(err))
}

func (t *tenure) begin() error {
	if err := t.checkIdentity(); err != nil { // BeginTransaction would get one, and wait with no context
		return err
	}
	if err := t.client.BeginTransaction(); err != nil {
		return t.explain(err)
	}
	return nil
}

// transact commits what send sends, if it is not nil, with a commit record. Nil removes the record.
func (t *tenure) transact(record *commitRecord, send func() error) (err error) {
	entry := &kgo.Record{Topic: t.lane.commitTopic, Key: []byte(t.lane.key())}
	if record != nil {
		if entry.Value, err = json.Marshal(record); err != nil {
			return err
		}
	}
	if err := t.begin(); err != nil {
		return err
	}
	if err := t.send(entry); err != nil {
		return err
	}
	if send != nil {
		if err := send(); err != nil {
			return err
		}
	}
	if err := t.flush(); err != nil {
		return err
	}
	if t.unconfirmed != nil {
		if err := t.unconfirmed.confirm(t.ctx, t.id); err != nil {
			return cmp.Or(t.err(), t.lane.commitTopicCause(err))
		}
		t.unconfirmed = nil
	}
	if err := t.checkIdentity(); err != nil {
		return err
	}
	if err := t.client.EndTransaction(t.ctx, kgo.TryCommit); err != nil {
		return t.explain(err)
	}
	if record != nil {
		t.record = *record
	}
	// Since Kafka 4 a commit raises the producer's epoch. Anything else fails the next check.
	if now, err := t.identity(); err == nil && now == (producerIdentity{t.id.id, t.id.epoch + 1}) {
		t.id = now
	}
	return nil
}

// awaitMarkers waits until readers see the last commit, which Kafka confirms before they do.
func (t *tenure) awaitMarkers() {
	request := kmsg.NewPtrDescribeTransactionsRequest()
	request.TransactionalIDs = []string{t.lane.transactionalID()}
	for ; ; time.Sleep(markerPoll) {
		response, err := request.RequestWith(t.ctx, t.client)
		if err != nil || len(response.TransactionStates) != 1 || response.TransactionStates[0].State != "PrepareCommit" {
			return
		}
	}
}

// checkIdentity keeps invariant 3, since franz-go recovers from some errors with a new producer id.
func (t *tenure) checkIdentity() error {
	now, err := t.identity()
	if err == nil && now != t.id {
		return errNewIdentity
	}
	return err
}
