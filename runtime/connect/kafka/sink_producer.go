package kafka

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	// A producer has at most so many slabs, each full at so many records or bytes.
	mostSlabs   = 128
	slabRecords = 512
	slabBytes   = 128 << 10

	stallCheck      = 250 * time.Millisecond
	stallWarningGap = 10 * time.Second
	// patientChecks pass before a stall with no known cause is worth a warning.
	patientChecks = 20
)

// A producer sends records in the background. franz-go repeats each, in order, until a
// broker takes or refuses it. The first refusal ends the producer.
type producer struct {
	client *kgo.Client
	ctx    context.Context // its cause is the producer's error
	stop   context.CancelCauseFunc

	open  *slab
	slabs int
	free  chan *slab

	answered atomic.Bool // since the last check for a stall
	trouble  connectionTrouble
	watcher  sync.WaitGroup
}

// newProducer calls onFailure, if it is not nil, with the error that ends the producer.
func (d *destination) newProducer(onFailure func(error), opts ...kgo.Opt) (_ *producer, err error) {
	p := &producer{free: make(chan *slab, mostSlabs)}
	p.client, err = kgo.NewClient(slices.Concat(d.options, opts, []kgo.Opt{
		kgo.MaxBufferedBytes(bufferedBytes(d.admin)), kgo.ProducerBatchMaxBytesFn(d.batchBytes), kgo.WithHooks(&p.trouble),
		kgo.AlwaysRetryEOF(), // the first contact has shown that TLS and SASL are right
	})...)
	if err != nil {
		return nil, err
	}
	p.ctx, p.stop = context.WithCancelCause(d.life)
	p.watcher.Go(func() {
		p.watch(func(err error) {
			d.log.Warn("a connector has failed, and tries again", "connector", d.name, "error", err)
		})
		if err := p.err(); onFailure != nil && d.life.Err() == nil {
			onFailure(err)
		}
	})
	return p, nil
}

func (p *producer) err() error {
	if p.ctx.Err() == nil {
		return nil
	}
	return context.Cause(p.ctx)
}

// send copies r. It blocks while too much is unanswered.
func (p *producer) send(r *kgo.Record) error {
	if p.open == nil || p.open.isFull() {
		if err := p.nextSlab(); err != nil {
			return err
		}
	}
	p.client.Produce(p.ctx, p.open.add(r), p.open.promise)
	return p.err()
}

// flush waits until all that was sent is safe.
func (p *producer) flush() error {
	_ = p.client.Flush(p.ctx) // fails only if the producer has ended
	return p.err()
}

func (p *producer) close() {
	p.stop(kgo.ErrClientClosed)
	p.client.Close()
	p.watcher.Wait()
}

func (p *producer) nextSlab() error {
	if p.open != nil {
		p.release(p.open)
		p.open = nil
	}
	if len(p.free) == 0 && p.slabs < mostSlabs {
		p.slabs++
		s := &slab{records: make([]kgo.Record, 0, slabRecords), data: []byte{}}
		s.promise = func(r *kgo.Record, err error) { p.onAnswer(s, r, err) }
		p.free <- s
	}
	select {
	case p.open = <-p.free:
		p.open.users.Store(1)
		return nil
	case <-p.ctx.Done():
		return p.err()
	}
}

func (p *producer) onAnswer(s *slab, r *kgo.Record, err error) {
	if err != nil {
		if p.ctx.Err() == nil {
			p.stop(produceCause(r.Topic, err))
		}
		return
	}
	if !p.answered.Load() {
		p.answered.Store(true)
	}
	p.release(s)
}

func (p *producer) release(s *slab) {
	if s.users.Add(-1) == 0 {
		s.reset()
		p.free <- s
	}
}

// isRefusedByBroker reports whether a broker, and not the sink's own check, has refused a batch for what it holds.
func isRefusedByBroker(err error) bool {
	return !isUnfit(err) && isAny(err, kerr.MessageTooLarge, kerr.RecordListTooLarge, kerr.InvalidRecord, kerr.InvalidTimestamp)
}

func produceCause(topic string, err error) error {
	const advice = "the sink checks records against the topic's settings, which it reads at each start if the user may (DescribeConfigs)"
	switch {
	case isAny(err, kerr.MessageTooLarge, kerr.RecordListTooLarge):
		return fmt.Errorf("a record or batch is too large for the max.message.bytes of the topic %q; %s, and against kgo.ProducerBatchMaxBytes: %w", topic, advice, err)
	case isRefusedByBroker(err):
		return fmt.Errorf("the topic %q has refused a record; %s: %w", topic, advice, err)
	case errors.Is(err, kerr.UnknownTopicID):
		return fmt.Errorf("the topic %q was deleted: %w", topic, err)
	}
	return topicCause(topic, err)
}

var errNoAnswer = errors.New("the Kafka broker takes no records: it does not answer, or a partition has no leader or too few replicas in sync")

// watch tells of a stall, which franz-go would sit out in silence, until the producer ends.
func (p *producer) watch(warn func(error)) {
	ticker := time.NewTicker(stallCheck)
	defer ticker.Stop()
	var warned time.Time
	for stalled := 0; ; {
		select {
		case <-p.ctx.Done():
			return
		case <-ticker.C:
		}
		if p.answered.Swap(false) || p.client.BufferedProduceRecords() == 0 {
			stalled = 0
			p.trouble.last.Store(nil)
			continue
		}
		stalled++
		err := errNoAnswer
		switch last := p.trouble.last.Load(); {
		case last != nil && refusal(*last) != "":
			p.stop(cause(*last))
			return
		case last != nil:
			err = cause(*last)
		case stalled < patientChecks:
			continue
		}
		if time.Since(warned) >= stallWarningGap {
			warned = time.Now()
			warn(err)
		}
	}
}

// connectionTrouble is a hook that keeps the last error of a client's connections.
type connectionTrouble struct{ last atomic.Pointer[error] }

func (c *connectionTrouble) OnBrokerConnect(_ kgo.BrokerMetadata, _ time.Duration, _ net.Conn, err error) {
	c.note(err)
}

func (c *connectionTrouble) OnBrokerE2E(_ kgo.BrokerMetadata, _ int16, e2e kgo.BrokerE2E) {
	c.note(e2e.Err())
}

func (c *connectionTrouble) note(err error) {
	if err != nil {
		c.last.Store(new(err))
	}
}

// A slab is the memory of some records, which is used again once all are answered.
type slab struct {
	records []kgo.Record
	headers []kgo.RecordHeader
	data    []byte
	promise func(*kgo.Record, error)
	users   atomic.Int32 // unanswered records, and the producer while it adds to the slab
}

func (s *slab) isFull() bool { return len(s.records) == slabRecords || len(s.data) >= slabBytes }

func (s *slab) add(r *kgo.Record) *kgo.Record {
	s.users.Add(1)
	first := len(s.headers)
	for _, h := range r.Headers {
		s.headers = append(s.headers, kgo.RecordHeader{Key: h.Key, Value: s.keep(h.Value)})
	}
	s.records = append(s.records, kgo.Record{
		Topic: r.Topic, Timestamp: r.Timestamp, Key: s.keep(r.Key), Value: s.keep(r.Value),
		Headers: slices.Clip(s.headers[first:]), // a hook of the program's may append
	})
	return &s.records[len(s.records)-1]
}

// keep tells nil from empty, as Kafka does.
func (s *slab) keep(field []byte) []byte {
	if field == nil {
		return nil
	}
	s.data = append(s.data, field...)
	return slices.Clip(s.data[len(s.data)-len(field):])
}

func (s *slab) reset() {
	clear(s.records)
	clear(s.headers)
	s.records, s.headers, s.data = s.records[:0], s.headers[:0], s.data[:0]
	if cap(s.data) > 2*slabBytes {
		s.data = []byte{}
	}
}
