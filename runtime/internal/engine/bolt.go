package engine

import (
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/coordinator"
	"github.com/topoc-dev/topoc/runtime/internal/link"
)

// A bolt is the loop of a chain whose head is a bolt. It belongs to the chain's goroutine.
type bolt struct {
	chain     *chain
	alignment link.Alignment
	aligned   *coordinator.Barrier // has come on every link, and waits for the backlog
	ticker    *time.Timer          // nil when there are no more ticks
	closed    bool
}

func (b *bolt) run() {
	inbox, head := &b.chain.inbox, b.chain.head()
	defer inbox.Close()
	if head.stage.Every > 0 && !head.recovery.restored.Finished {
		b.ticker = time.AfterFunc(b.untilTick(), func() { inbox.Raise(signalTick) })
		defer b.stopTicks()
	}
	defer head.alarms.stop()
	if !head.recovery.restored.Finished {
		head.alarms.ring()
	}
	for !b.closed {
		if backlog := &b.chain.backlog; backlog.isWorkable && !inbox.IsReady() {
			inbox.WhileBusy(backlog.work)
			continue
		}
		signals := inbox.Step()
		if signals == 0 {
			continue
		}
		if signals&link.SignalAbort != 0 {
			return
		}
		b.answer(signals)
	}
}

func (b *bolt) answer(signals link.Signal) {
	head := b.chain.head()
	b.chain.answer(signals)
	if signals&signalAbandon != 0 && b.chain.rounds.isAbandoned(b.alignment.Round()) {
		b.aligned = nil
		b.alignment.Release()
	}
	if signals&signalBarrier != 0 && b.aligned != nil {
		b.passBarrier()
	}
	if signals = b.chain.backlog.postpone(signals); signals&signalAlarm != 0 {
		head.alarms.ring()
	}
	if signals&signalTick != 0 && b.ticker != nil {
		head.tick(time.Now())
		b.ticker.Reset(b.untilTick())
	}
}

func (b *bolt) OnBarrier(r *link.ReceiverState, arrived link.Barrier) {
	if b.chain.rounds.isAbandoned(arrived.Round) || b.alignment.Arrive(r, arrived.Round) < len(b.chain.inbox.Links()) {
		return
	}
	b.aligned = new(fromLink(arrived))
	b.passBarrier()
}

func (b *bolt) passBarrier() {
	if !b.chain.backlog.admitsBarrier() {
		return
	}
	barrier := *b.aligned
	b.aligned = nil
	if barrier.Has(coordinator.StopTicks) {
		b.stopTicks()
		b.chain.head().alarms.stop()
	}
	b.chain.head().current.leaveTuple()
	b.chain.onBarrier(barrier)
	b.closed = barrier.Has(coordinator.Close)
	b.alignment.Release()
}

func (b *bolt) OnIdle() {
	b.chain.onIdle()
	b.chain.setParked(true)
}

func (b *bolt) OnWake() { b.chain.setParked(false) }

func (b *bolt) stopTicks() {
	if b.ticker != nil {
		b.ticker.Stop()
		b.ticker = nil
	}
}

// untilTick keeps ticks on multiples of the period, so that they do not drift.
func (b *bolt) untilTick() time.Duration {
	head := b.chain.head()
	return head.stage.Every - time.Since(*head.life.flowingSince.Load())%head.stage.Every
}
