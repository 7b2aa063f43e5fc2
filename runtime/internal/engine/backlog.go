package engine

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/coordinator"
	"github.com/topoc-dev/topoc/runtime/internal/link"
)

const (
	// looksPerSpan is how often an alternating chain looks at its links in one [backlog.span].
	looksPerSpan = 50
	// usualRefills is the most checkpoints in a row at which the links alone can add to a backlog.
	usualRefills = 3
)

// A backlog is the work that a chain has put aside to let a late barrier pass: tuples
// in its tasks' queues, and events that their paused agendas have not reached. It
// belongs to the chain's goroutine. Checkpoints hold it, like Flink's unaligned ones.
//
// When the coordinator hurries a round, each chain that has not passed it reads its links
// ahead to the barrier, and queues the tuples instead of handling them. That frees senders
// that are blocked in Emit, and they do the same once their handler or Next has returned.
//
// Invariants:
//
//  1. At a snapshot, each tuple from before the barrier is handled or stored, and none from after it is.
//  2. A tuple is handled only after all that are queued for its input.
//  3. A watermark takes effect only while its task has no tuple queued.
//  4. Only the barrier of a hurried round passes a backlog.
//  5. A chain calls no Next, Tick or clock timer, and leaves its own backlog alone, while one
//     downstream has a long backlog.
//  6. In a checkpoint, all tasks of a window have one watermark, and all tasks of a bolt that
//     [stage.sharesBroadcasts] have handled the same tuples of its `all` inputs.
//
// Barriers are aligned as ever, so 1 holds. For 2, a chain with a backlog reads its links
// only to queue their tuples, and a call to a fused bolt takes a detour through its queue.
// By 3 no queued tuple is behind its task's watermark, so a checkpoint needs no watermarks
// between them. Origins matter only to ordered inputs and windows, which queue nothing.
// Neither a drain nor the round before it is ever hurried, so by 4 OnDrain comes last.
//
// 5 bounds memory: once the links have been emptied, nothing fills them until the backlog
// is gone. It never has all chains wait, since the last backlog downstream is always worked
// on. And what one call emits is bounded by [queueBytes], past which a barrier waits after all.
//
// For 6, a window has no backlog, and passes its results on. Such a bolt queues no tuple of an
// `all` input, and lets no barrier pass while an ordered one is due. All its tasks get the same
// tuples and watermarks before a barrier.
type backlog struct {
	chain *chain

	// For any goroutine.
	diverts  atomic.Bool // calls to fused bolts take their detour
	isHeld   atomic.Bool // by a long backlog downstream
	isBehind atomic.Bool // it is not empty

	// What review has decided.
	haste      haste
	isWorkable bool
	isLong     bool // and the chains upstream have been told

	passed, late uint64 // the latest rounds that have passed the chain, and that were late for it
	// By the run's clock.
	rushFrom, behindSince, wakeAt time.Duration
	timer                         *time.Timer
	postponed                     link.Signal
	isWorking                     bool
	owesBroadcasts                bool // before the barrier that has arrived
	isDraining                    bool // so an agenda has no later turn
	isSaved                       bool // in the run's last checkpoint
	turn                          int  // among a task's queues

	// Since the latest barrier, in tuples.
	added, handled int
	refills        int
	// patience delays the answer to a late round, if checkpoints themselves bring more work than they leave time for.
	patience time.Duration
}

// haste says how a chain treats the tuples that are ahead of a barrier.
type haste uint8

const (
	calm        haste = iota // it handles them
	rushing                  // it queues them
	alternating              // it queues them, and works on its backlog whenever there are none to read
)

// span is how long a chain rushes before it suspects that the barrier is stuck elsewhere. It is also
// the age at which a backlog is long. A short one is not worth a gap in the work of the chains upstream.
func (b *backlog) span() time.Duration { return b.chain.head().plan.config.LateRound }

// announceRestored comes before any chain runs. A restored backlog is long
// at once, or each restart would give the spouts time to add to it.
func (b *backlog) announceRestored() {
	if slices.ContainsFunc(b.chain.tasks, func(t *Task) bool { return t.queued > 0 }) {
		b.isBehind.Store(true)
		b.behindSince = -b.span()
		b.reviewAge(true, 0)
	}
}

// workOffBypassed handles the restored tuples of inputs that no longer queue any. Neither a newer tuple nor a barrier may pass them.
func (b *backlog) workOffBypassed() {
	for _, t := range b.chain.tasks {
		for _, q := range t.queues {
			for q.isBypassed() && !q.isEmpty() && !t.life.isAborted() {
				q.work()
			}
		}
	}
	b.review()
}

// divert may be called from any goroutine, and holds until the next review.
func (b *backlog) divert() { b.diverts.Store(true) }

// interrupt has the chain review its backlog, even within a call that emits to a fused bolt. Any goroutine may call it.
func (b *backlog) interrupt() {
	b.divert()
	b.chain.raise(signalBacklog)
}

// holdsSpout reports to any goroutine whether Next has to wait.
func (b *backlog) holdsSpout() bool { return b.isHeld.Load() || b.isBehind.Load() }

func (b *backlog) pausesEvents() bool {
	return !b.isWorking && (b.haste != calm || b.isBehind.Load() || b.isSaved)
}

// lateRound returns the round for which the chain should hurry, or 0.
func (b *backlog) lateRound() uint64 {
	if rounds := b.chain.rounds; !b.isSaved {
		if late := rounds.late.Load(); late > b.passed && !rounds.isAbandoned(late) {
			return late
		}
	}
	return 0
}

// review settles what the chain does next. It follows every change, and runs no user code.
func (b *backlog) review() {
	c, life := b.chain, b.chain.head().life
	now := life.clock.Now()
	b.reviewHaste(now)
	isBehind := !b.isSaved && slices.ContainsFunc(c.tasks, func(t *Task) bool { return t.queued > 0 || t.time.isBehind() })
	b.reviewAge(isBehind, now)

	isHurried := b.haste != calm
	isFull := isHurried && slices.ContainsFunc(c.tasks, func(t *Task) bool { return slices.ContainsFunc(t.queues, anyQueue.isFull) })
	b.owesBroadcasts = b.owesBroadcasts && isHurried
	b.isWorkable = isBehind && (isFull || b.owesBroadcasts || b.haste != rushing && !b.isHeld.Load())
	if b.isWorkable && isHurried {
		b.wakeBy(now+b.span()/looksPerSpan, now)
	}
	switch {
	case isHurried && !isFull:
		c.inbox.SetMode(link.ReadingAhead)
	case isBehind:
		c.inbox.SetMode(link.Suspended)
	default:
		c.inbox.SetMode(link.Handling)
	}

	// In this order, the flag stays set if another goroutine has just had cause to set it.
	b.diverts.Store(slices.ContainsFunc(c.tasks[1:], func(t *Task) bool { return t.queued > 0 }))
	if b.haste == rushing || b.lateRound() != b.late || life.isAborted() {
		b.divert()
	}
	if due := b.postponed &^ b.unwelcome(); due != 0 {
		b.postponed &^= due
		c.raise(due)
	}
}

func (b *backlog) reviewHaste(now time.Duration) {
	if late := b.lateRound(); late != b.late {
		b.late, b.rushFrom = late, now+b.patience
	}
	switch {
	case b.late == 0:
		b.haste = calm
	case b.late == coordinator.EveryRound:
		b.haste = rushing
	case now < b.rushFrom:
		b.haste = calm
		b.wakeBy(b.rushFrom, now)
	case now < b.rushFrom+b.span():
		b.haste = rushing
		b.wakeBy(b.rushFrom+b.span(), now)
	default:
		b.haste = alternating
	}
}

func (b *backlog) reviewAge(isBehind bool, now time.Duration) {
	if !b.isBehind.Swap(isBehind) {
		b.behindSince = now
	}
	isLong := isBehind && now >= b.behindSince+b.span()
	if isBehind && !isLong {
		b.wakeBy(b.behindSince+b.span(), now)
	}
	if head := b.chain.head(); isLong != b.isLong {
		b.isLong = isLong
		head.workers.backlogs.note(head.stage, isLong)
	}
}

// wakeBy has the chain interrupted for a review no later than a time.
func (b *backlog) wakeBy(at, now time.Duration) {
	if now < b.wakeAt && b.wakeAt <= at {
		return
	}
	if b.wakeAt = at; b.timer == nil {
		b.timer = time.AfterFunc(at-now, b.interrupt)
	} else {
		b.timer.Reset(at - now)
	}
}

// unwelcome returns the signals that have to wait.
func (b *backlog) unwelcome() (signals link.Signal) {
	if b.haste == rushing || b.isHeld.Load() {
		signals = signalTick | signalAlarm
	}
	if b.isBehind.Load() && (b.haste == calm || b.owesBroadcasts) {
		signals |= signalBarrier
	}
	return signals
}

// postpone returns the signals of ticks and timers that may be answered now. It raises the others again later.
func (b *backlog) postpone(signals link.Signal) link.Signal {
	signals &= signalTick | signalAlarm
	later := signals & b.unwelcome()
	b.postponed |= later
	return signals &^ later
}

// admitsBarrier reports whether a barrier that has arrived may pass. If not, signalBarrier is raised once it may.
func (b *backlog) admitsBarrier() bool {
	if !b.isBehind.Load() {
		return true
	}
	b.owesBroadcasts = b.chain.head().hasDueBroadcast()
	if b.review(); b.unwelcome()&signalBarrier == 0 {
		return true
	}
	b.postponed |= signalBarrier
	return false
}

func (b *backlog) afterBarrier(passed coordinator.Barrier) {
	b.passed = passed.Round
	if passed.Has(coordinator.Snapshot) {
		b.isSaved = passed.Has(coordinator.StopTicks)
		b.judgeProgress()
	}
	for _, t := range b.chain.tasks {
		if b.isSaved && t.queued > 0 {
			t.Logger().Info("the stop leaves queued tuples for the next start", "tuples", t.queued)
			for _, q := range t.queues {
				q.clear() // what the last commit emits need not wait
			}
		}
	}
	b.review()
}

// judgeProgress keeps the spouts from waiting for ever behind what checkpoint hooks emit.
func (b *backlog) judgeProgress() {
	switch {
	case !b.isBehind.Load():
		b.refills, b.patience = 0, 0
	case 2*b.added <= b.handled:
		b.refills = 0
	case b.refills < usualRefills:
		b.refills++
	default:
		b.patience = max(2*b.patience, b.span())
	}
	b.added, b.handled = 0, 0
}

// work does the oldest of what the chain's last task with a backlog has, until a signal interrupts it.
func (b *backlog) work() {
	b.isWorking = true
	for _, t := range slices.Backward(b.chain.tasks) {
		if t.time.isBehind() {
			t.time.agenda.resume()
			break
		}
		if t.queued > 0 {
			b.nextQueue(t).work()
			break
		}
	}
	b.isWorking, b.owesBroadcasts = false, b.owesBroadcasts && b.chain.head().hasDueBroadcast()
	b.review()
}

func (b *backlog) nextQueue(t *Task) anyQueue {
	for {
		if b.turn = (b.turn + 1) % len(t.queues); !t.queues[b.turn].isEmpty() {
			return t.queues[b.turn]
		}
	}
}
