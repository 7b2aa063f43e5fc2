//go:build unix

package pipeline

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"
)

const (
	accounts  = 5
	feedPause = 150 * time.Millisecond
	// timeStep is the event time between two batches.
	timeStep = 400 * time.Millisecond
)

// An input is what the job reads.
type input interface {
	// splits returns how many parts the input has, each of which holds the watermark.
	splits() int
	// add spreads payments over all the splits.
	add(payments []Payment) error
}

// A feed adds batches of payments to an input, until the test ends it. Those of one batch
// have the same time, so a job that has read a batch has that time as its watermark.
type feed struct {
	input input
	stop  func()

	adding sync.Mutex // also guards the next two
	now    time.Time
	step   time.Duration

	mu       sync.Mutex
	payments []Payment // by id
}

func startFeed(t *testing.T, in input) *feed {
	f := &feed{input: in, now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), step: timeStep}
	stopping := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		for {
			if err := f.addBatch(); err != nil {
				t.Errorf("feeding the job: %v", err)
				return
			}
			select {
			case <-stopping:
				return
			case <-time.After(feedPause):
			}
		}
	})
	f.stop = sync.OnceFunc(func() {
		close(stopping)
		running.Wait()
	})
	t.Cleanup(f.stop)
	return f
}

func (f *feed) addBatch() error {
	f.adding.Lock()
	defer f.adding.Unlock()
	f.now = f.now.Add(f.step)
	batch := make([]Payment, f.input.splits()+accounts)
	f.mu.Lock()
	for i := range batch {
		id := int64(len(f.payments) + i)
		batch[i] = Payment{ID: id, Account: fmt.Sprint("account ", id%accounts), Cents: 1 + id*id%997, At: f.now}
	}
	f.payments = append(f.payments, batch...)
	f.mu.Unlock()
	return f.input.add(batch)
}

// paused runs a function between two batches.
func (f *feed) paused(meanwhile func()) {
	f.adding.Lock()
	defer f.adding.Unlock()
	meanwhile()
}

// added returns the payments so far, with a batch that is being added.
func (f *feed) added() []Payment {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clip(f.payments)
}
