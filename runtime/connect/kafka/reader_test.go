package kafka

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topoc-dev/topoc/internal/testservers/kafkatest"
	"github.com/topoc-dev/topoc/internal/testservers/natstest"
	"github.com/topoc-dev/topoc/runtime/connect"
)

// A readerRig calls the readers of a topic by hand.
type readerRig struct {
	*testing.T
	*source
	topic   string
	emitted int
}

func newReaderRig(t *testing.T, partitions int, client ...kgo.Opt) *readerRig {
	t.Parallel()
	broker := kafkatest.Shared(t)
	rig := &readerRig{T: t, topic: broker.Topic(t, partitions)}
	client = append(append(client, broker.Options()...), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0))
	var err error
	rig.source, err = newSource(client, newReadOptions([]string{rig.topic}, nil), func(*kgo.Record) error {
		rig.emitted++
		return nil
	}, slog.Default())
	rig.must(err)
	t.Cleanup(func() { rig.must(rig.Close()) })
	return rig
}

func (rig *readerRig) must(err error) {
	rig.Helper()
	if err != nil {
		rig.Fatal(err)
	}
}

func (rig *readerRig) await(what string, condition func() bool) {
	rig.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			rig.Fatalf("waited in vain for %s", what)
		}
	}
}

// put writes a batch for each of so many records.
func (rig *readerRig) put(index int32, records, size int) {
	for range records {
		r := &kgo.Record{Topic: rig.topic, Partition: index, Value: bytes.Repeat([]byte("x"), size)}
		rig.must(rig.client.ProduceSync(rig.Context(), r).FirstErr())
	}
}

// fetchFrom returns a reader that has fetched once.
func (rig *readerRig) fetchFrom(index int32, at position) *reader {
	opened, err := rig.Open(rig.Context(), connect.Split[position]{ID: partition{rig.topic, index}.splitID(), Position: at})
	rig.must(err)
	rig.Cleanup(func() { rig.must(opened.Close()) })
	rig.must(opened.Fetch(rig.Context()))
	return opened.(*reader)
}

func (rig *readerRig) emitAll(r *reader) {
	for more := true; more; {
		var err error
		more, err = r.Emit()
		rig.must(err)
	}
}

// held returns the bytes that a reader has taken, and those that were fetched ahead of it.
func (rig *readerRig) held(r *reader) (taken, ahead int) {
	for _, c := range r.chunks {
		taken += len(c.batches)
	}
	rig.fetcher.mu.Lock()
	defer rig.fetcher.mu.Unlock()
	return taken, r.feed.buffered
}

var fromTheStart = position{Epoch: noEpoch}

func TestAReaderCatchesUpThoughMoreHasCome(t *testing.T) {
	rig := newReaderRig(t, 1)
	rig.put(0, 1, 1)
	r := rig.fetchFrom(0, fromTheStart)
	rig.put(0, 1, 1)
	rig.await("the second record", func() bool {
		_, ahead := rig.held(r)
		return ahead > 0
	})
	rig.emitAll(r)
	if err := r.Fetch(t.Context()); !errors.Is(err, connect.ErrPending) {
		t.Fatalf("got %v, want ErrPending", err)
	}
	r.Wait(t.Context())
	rig.must(r.Fetch(t.Context()))
	if rig.emitAll(r); rig.emitted != 2 {
		t.Errorf("%d records were emitted, want 2", rig.emitted)
	}
}

func TestAReaderFollowsAChangeOfLeaderWithoutAnError(t *testing.T) {
	rig := newReaderRig(t, 1)
	rig.put(0, 1, 1)
	r := rig.fetchFrom(0, fromTheStart)
	rig.emitAll(r)
	rig.fetcher.mu.Lock()
	r.feed.fail(kerr.FencedLeaderEpoch)
	rig.fetcher.mu.Unlock()
	rig.put(0, 1, 1)
	rig.await("the second record", func() bool {
		err := r.Fetch(t.Context())
		if !errors.Is(err, connect.ErrCaughtUp) {
			rig.must(err)
		}
		return err == nil
	})
	if rig.emitAll(r); rig.emitted != 2 {
		t.Errorf("%d records were emitted, want 2", rig.emitted)
	}
}

func TestStalledReadersHoldLittleAndHoldUpNoOther(t *testing.T) {
	const share, records = 2000, 20
	rig := newReaderRig(t, 3, kgo.FetchMaxPartitionBytes(share), kgo.ProducerBatchCompression(kgo.NoCompression()))
	rig.put(0, records, share/4)
	rig.put(1, records, 2*share)
	rig.put(2, records, 2*share)
	ofSmall, ofLarge, moving := rig.fetchFrom(0, fromTheStart), rig.fetchFrom(1, fromTheStart), rig.fetchFrom(2, fromTheStart)
	for rig.emitAll(moving); rig.emitted < records; rig.emitAll(moving) {
		rig.must(moving.Fetch(t.Context()))
	}

	rig.put(0, 5, 1)
	rig.put(1, 5, 1)
	rig.await("the new backlogs", func() bool { return ofSmall.Extent().Size == records+5 && ofLarge.Extent().Size == records+5 })
	if taken, ahead := rig.held(ofSmall); taken+ahead > 3*share {
		t.Errorf("a reader has %d bytes and %d more were fetched, with a share of %d", taken, ahead, share)
	}
	if taken, ahead := rig.held(ofLarge); taken > 3*share || ahead > 0 {
		t.Errorf("a reader has %d bytes and %d more were fetched, want one batch", taken, ahead)
	}
}

func TestASilentBrokerDoesNotPassForTheEnd(t *testing.T) {
	relay := natstest.Proxy(t, kafkatest.Shared(t).Addr())
	rig := newReaderRig(t, 1, kgo.RequestTimeoutOverhead(time.Minute), kgo.Dialer(func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, relay.Addr())
	}))
	rig.put(0, 1, 1)
	r := rig.fetchFrom(0, fromTheStart)
	rig.emitAll(r)
	rig.await("the end", func() bool { return !errors.Is(r.Fetch(t.Context()), connect.ErrPending) })
	relay.DropReplies()
	defer relay.Cut()

	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	if r.Wait(ctx); ctx.Err() != nil {
		t.Fatal("Wait has not returned")
	}
	cancel()
	rig.await("Fetch to wait for the broker", func() bool { return errors.Is(r.Fetch(ctx), context.Canceled) })
}

// A broker with no replica never truncates, so the position claims more than it has.
func TestTheLeaderEpochRevealsATruncation(t *testing.T) {
	rig := newReaderRig(t, 1)
	var loss Loss
	rig.onLoss = func(l Loss) error {
		loss = l
		return nil
	}
	rig.put(0, 2, 1)
	r := rig.fetchFrom(0, position{Offset: 5, Epoch: 0, End: new(int64(9))})
	if !errors.Is(r.feed.err, divergence(2)) {
		t.Errorf("the broker's answer is %v, want a divergence at offset 2", r.feed.err)
	}
	if rig.emitAll(r); loss != (Loss{LogTruncated, rig.topic, 0, 5, 2}) {
		t.Errorf("the loss is %#v", loss)
	}
	if err := r.Fetch(t.Context()); !errors.Is(err, io.EOF) {
		t.Errorf("got %v, want the end, which was beyond the truncation", err)
	}
}

func TestADamagedBatchIsNotPassedOver(t *testing.T) {
	rig := newReaderRig(t, 1)
	rig.put(0, 1, 10)
	r := rig.fetchFrom(0, fromTheStart)
	batches := r.chunks[0].batches
	batches[len(batches)-2]++
	if _, err := r.Emit(); err == nil || !says(err, "offset 0 of partition 0") || !says(err, "damaged") || r.Position().Offset != 0 {
		t.Errorf("got the error %v, at %+v", err, r.Position())
	}
}
