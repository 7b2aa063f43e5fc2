package jetstream

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

const lookGap = time.Second

// A lookout sees a stream grow while its reader is busy with a prefetch. The counts
// that came with those messages are as old as they are, which behind a slow bolt is hours.
type lookout struct {
	stream stream
	ctx    context.Context
	stop   context.CancelFunc
	looks  sync.WaitGroup
	due    time.Time
	// end is the last sequence less the holes, so it promises no more messages than there are.
	end atomic.Uint64
}

func newLookout(s stream) *lookout {
	ctx, stop := context.WithCancel(context.Background())
	return &lookout{stream: s, ctx: ctx, stop: stop}
}

func (l *lookout) postpone() { l.due = time.Now().Add(lookGap) }

// lookIfDue does not wait for the answer, and leaves any failure for the reader to meet.
func (l *lookout) lookIfDue() {
	if time.Now().Before(l.due) {
		return
	}
	l.postpone()
	l.looks.Go(func() {
		if info, err := l.stream.inspect(l.ctx); err == nil {
			l.end.Store(info.State.LastSeq - min(info.State.LastSeq, uint64(info.State.NumDeleted)))
		}
	})
}

func (l *lookout) close() {
	l.stop()
	l.looks.Wait()
}
