package kafka

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	// A task's feeds share bufferBytes, though each may have leastShare.
	bufferBytes = 16 << 20
	leastShare  = 16 << 10

	// A broker holds a request that finds nothing for shortWait, and a long poll for longWait.
	shortWait = 10 * time.Millisecond
	longWait  = 500 * time.Millisecond
	// overdue is the age at which a broker's word on a partition's end no longer counts.
	overdue = 2 * longWait
)

// A fetcher fills a task's feeds ahead of their readers. A broker answers the requests on a
// connection in order, so each gets up to two at a time, from two clients: a long poll for
// the feeds that are quiet, and a short request for the others.
//
// Invariants:
//
//  1. A feed is asked for until it is full, whatever the others hold. So a
//     reader that waits its turn keeps no other from its records, and memory is bounded.
//  2. A feed that becomes quiet during a long poll is in the short requests until the next.
//     It may then be in both, and an answer counts only if the feed has not moved meanwhile.
//  3. A request begins with the feeds that have gone longest without records. A broker
//     exceeds the limits for the first batch of a response, so none is too large to be read.
type fetcher struct {
	client, poller *kgo.Client
	// As the client's options have them.
	minBytes, maxBytes, maxPartitionBytes int32
	pollWait                              time.Duration

	ctx      context.Context
	cancel   context.CancelFunc
	requests sync.WaitGroup

	mu      sync.Mutex
	leaders map[int32]*leader
	feeds   int
	err     error // for every feed
}

// A leader is a broker, with the feeds of the partitions that it leads.
type leader struct {
	id                    int32
	feeds                 []*feed
	isFetching, isPolling bool
	hasPollFailed         bool
}

// An ask is one feed's part of a request.
type ask struct {
	*feed
	offset int64
	size   int
	// isPeek says that the feed is full, and only wants to know its backlog.
	isPeek bool
}

func startFetcher(client, poller *kgo.Client) *fetcher {
	f := &fetcher{
		client: client, poller: poller, leaders: map[int32]*leader{},
		minBytes: setting[int32](client, kgo.FetchMinBytes), maxBytes: setting[int32](client, kgo.FetchMaxBytes),
		maxPartitionBytes: setting[int32](client, kgo.FetchMaxPartitionBytes),
		pollWait:          min(setting[time.Duration](client, kgo.FetchMaxWait), longWait),
	}
	f.ctx, f.cancel = context.WithCancel(context.Background())
	f.requests.Go(f.peekRegularly)
	return f
}

func (f *fetcher) close() {
	f.cancel()
	f.requests.Wait()
}

func (f *fetcher) peekRegularly() {
	ticker := time.NewTicker(overdue)
	defer ticker.Stop()
	for {
		select {
		case <-f.ctx.Done():
			return
		case <-ticker.C:
		}
		f.mu.Lock()
		for _, l := range f.leaders {
			f.dispatch(l)
		}
		f.mu.Unlock()
	}
}

func (f *fetcher) add(fd *feed) {
	f.mu.Lock()
	defer f.mu.Unlock()
	l := f.leaders[fd.leader]
	if l == nil {
		l = &leader{id: fd.leader}
		f.leaders[l.id] = l
	}
	l.feeds, f.feeds, fd.err = append(l.feeds, fd), f.feeds+1, f.err
	f.dispatch(l)
}

func (f *fetcher) remove(fd *feed) {
	f.mu.Lock()
	defer f.mu.Unlock()
	l := f.leaders[fd.leader]
	l.feeds, f.feeds = slices.DeleteFunc(l.feeds, func(other *feed) bool { return other == fd }), f.feeds-1
}

// failAll gives an error to every reader, now and later.
func (f *fetcher) failAll(err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.err = err
	for _, l := range f.leaders {
		for _, fd := range l.feeds {
			fd.fail(err)
		}
	}
}

// take returns a feed's chunks, or else its verdict.
func (f *fetcher) take(fd *feed) ([]chunk, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	chunks := fd.chunks
	wasFull := fd.isFull(f.share())
	if fd.chunks, fd.buffered, fd.isReaderBusy = nil, 0, len(chunks) > 0; wasFull {
		f.dispatch(f.leaders[fd.leader])
	}
	if len(chunks) == 0 {
		return nil, fd.verdict()
	}
	return chunks, nil
}

// holdsFor returns how much longer take will give a verdict, unless the feed changes.
func (f *fetcher) holdsFor(fd *feed, verdict error) time.Duration {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(fd.chunks) > 0 || fd.verdict() != verdict { //nolint:errorlint // ErrPending wraps ErrCaughtUp.
		return 0
	}
	return overdue - time.Since(fd.heard)
}

// share is how many bytes to fetch for a feed. It is called with the lock.
func (f *fetcher) share() int {
	even := max(bufferBytes/max(f.feeds, 1), leastShare)
	return max(min(even, int(f.maxPartitionBytes)), 1)
}

// dispatch sends a broker the requests that are due. It is called with the lock.
func (f *fetcher) dispatch(l *leader) {
	if l.isPolling && l.isFetching || f.ctx.Err() != nil {
		return
	}
	share, now := f.share(), time.Now()
	var long, short []ask
	for _, fd := range l.feeds {
		a := ask{feed: fd, offset: fd.next, size: max(share, min(fd.batchSize, int(f.maxPartitionBytes)))}
		switch isFull := fd.isFull(share); {
		case fd.err != nil || fd.isPolled || fd.next >= fd.limit:
		case !isFull && fd.isQuiet && !l.isPolling:
			long, fd.isPolled = append(long, a), true
		case l.isFetching:
		case !isFull:
			short = append(short, a)
		case now.Sub(fd.asked) >= overdue:
			short = append(short, ask{feed: fd, offset: max(fd.next, fd.stable.Load()), size: 1, isPeek: true})
		}
	}
	if len(long) > 0 {
		l.isPolling = true
		f.send(l, long, true)
	}
	if len(short) > 0 {
		l.isFetching = true
		f.send(l, short, false)
	}
}

func (f *fetcher) send(l *leader, asks []ask, isPoll bool) {
	client, request := f.client, newFetchRequest(asks)
	request.MaxBytes, request.MinBytes, request.MaxWaitMillis = f.maxBytes, 1, int32(shortWait.Milliseconds())
	if isPoll {
		client, request.MinBytes, request.MaxWaitMillis = f.poller, max(f.minBytes, 1), int32(f.pollWait.Milliseconds())
	}
	mayHaveMoved := isPoll && l.hasPollFailed
	f.requests.Go(func() {
		if mayHaveMoved {
			// Nothing else tells the poller of a broker's new address. An error comes again below.
			_, _ = requestMetadata(f.ctx, client, &kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{}})
		}
		response, err := request.RequestWith(f.ctx, client.Broker(int(l.id)))
		if err == nil {
			err = kerr.ErrorForCode(response.ErrorCode)
		}
		f.mu.Lock()
		defer f.mu.Unlock()
		if err == nil {
			distribute(response, asks)
		}
		for _, a := range asks {
			if a.isPolled = a.isPolled && !isPoll; err != nil && !a.isPeek {
				a.fail(err)
			}
		}
		if isPoll {
			l.isPolling, l.hasPollFailed = false, err != nil
		} else {
			l.isFetching = false
		}
		f.dispatch(l)
	})
}

func newFetchRequest(asks []ask) *kmsg.FetchRequest {
	slices.SortStableFunc(asks, func(a, b ask) int {
		if a.isPeek != b.isPeek { // a peek must not take the one batch that may exceed the limits
			return cmp.Compare(b.size, a.size)
		}
		return a.fed.Compare(b.fed)
	})
	request, now := kmsg.NewPtrFetchRequest(), time.Now()
	request.IsolationLevel = readCommitted
	for i, a := range asks {
		if i == 0 || a.topic != asks[i-1].topic || a.topicID != asks[i-1].topicID {
			request.Topics = append(request.Topics, kmsg.FetchRequestTopic{Topic: a.topic, TopicID: a.topicID})
		}
		p := kmsg.NewFetchRequestTopicPartition()
		p.Partition, p.CurrentLeaderEpoch, p.FetchOffset, p.PartitionMaxBytes = a.index, a.leaderEpoch, a.offset, int32(a.size)
		if a.asked = now; !a.isPeek {
			p.LastFetchedEpoch = a.lastEpoch
		}
		topic := &request.Topics[len(request.Topics)-1]
		topic.Partitions = append(topic.Partitions, p)
	}
	return request
}

// distribute gives each feed its part of a response. One that a quota has throttled has none.
func distribute(response *kmsg.FetchResponse, asks []ask) {
	type key struct {
		partition
		id topicID
	}
	answers, isBlank := make(map[key]*kmsg.FetchResponseTopicPartition, len(asks)), true
	for _, topic := range response.Topics {
		for i := range topic.Partitions {
			answer := &topic.Partitions[i]
			answers[key{partition{topic.Topic, answer.Partition}, topic.TopicID}] = answer
			isBlank = isBlank && len(answer.RecordBatches) == 0
		}
	}
	for _, a := range asks {
		// A response has a topic's id or, in older versions, its name.
		switch answer := cmp.Or(answers[key{partition{index: a.index}, a.topicID}], answers[key{partition: a.partition}]); {
		case answer == nil || a.err != nil:
		case a.isPeek || a.offset != a.next:
			a.noteEnd(answer)
		default:
			a.receive(answer, a.size, isBlank)
		}
	}
}
