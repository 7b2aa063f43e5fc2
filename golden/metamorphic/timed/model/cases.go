package model

// A Case is a corner of the definitions. The test requires that its inputs reach each.
type Case string

const (
	emptySplit             Case = "an empty split"
	disorder               Case = "disorder within the lag"
	exactlyOnLag           Case = "a tuple exactly on the lag"
	behindLag              Case = "a tuple behind the lag"
	lateBeforeWatermark    Case = "a late tuple before its split's first watermark"
	zeroTime               Case = "the zero time"
	timeOutOfRange         Case = "a time out of range"
	timeAhead              Case = "a time ahead of the wall clock"
	before1970             Case = "a time before 1970"
	emittedEarlier         Case = "a bolt that emits earlier"
	emittedLater           Case = "a bolt that emits later"
	tieByInput             Case = "a tie between inputs"
	tieBySource            Case = "a tie between sources"
	tieBySplit             Case = "a tie between splits"
	tieInSplit             Case = "a tie within a split"
	tieByValue             Case = "a tie that goes by value"
	tieWithAndWithoutSplit Case = "a tie between tuples with and without a split"
	tieOfTupleAndTimer     Case = "a tie between a tuple and a timer"
	tieOfTimers            Case = "a tie between timers"
	timerReplaced          Case = "a timer replaced"
	timerCleared           Case = "a timer cleared"
	timerSetToPast         Case = "a timer set to the past"
	timerSetByTimer        Case = "a timer set by a timer"
	timerSetByTimerToNow   Case = "a timer set by another to the same instant"
	timerAtTheEnd          Case = "a timer exactly at the end of the input"
	timerSetPastTheEnd     Case = "a timer set past the end of the input"
	timerSpent             Case = "a timer set after its last firing"
	tuplePastTheEnd        Case = "a tuple past the end of the input, among timers"
	exactlyOnTTL           Case = "a key exactly at its ttl"
	expired                Case = "a key past its ttl"
)

// The cases of windows and joins.
const (
	windowBefore1970      Case = "a window before 1970"
	onAWindowsStart       Case = "a tuple on a window's start"
	onAWindowsLastInstant Case = "a tuple on a window's last instant"
	unevenDay             Case = "a day that has not 24 hours"
	oneGapApart           Case = "tuples exactly one gap apart"
	sessionsMerged        Case = "a tuple that merges two sessions"
	keyNaN                Case = "NaN in a key"
	keyNil                Case = "nil in a key"
	endTiedBySplit        Case = "a first or last that goes by the split, against the values"
	endTiedByValue        Case = "a first or last that goes by value"
	rankTiedByValue       Case = "a top or bottom that goes by value"
	extremeTiedByBytes    Case = "a min or max of decimals that goes by their bytes"
	nilNotCounted         Case = "a nil in distinct"
	nilNotRanked          Case = "a nil in top or bottom"
	nilNotMeasured        Case = "a nil among values"
	onlyNil               Case = "nothing but nil"
	nanPassedOver         Case = "a NaN among numbers"
	onlyNaN               Case = "nothing but NaN"
	negativeMeanRounded   Case = "a negative duration that avg rounds"
	onTheLowerBound       Case = "a pair on the lower bound"
	onTheUpperBound       Case = "a pair on the upper bound"
	pairedWithItself      Case = "a tuple that pairs with itself"
	severalPartners       Case = "a tuple with several partners"
	aloneAtItsOwnTime     Case = "a tuple with no partner, at its own time"
	aloneAtTheLastInstant Case = "a tuple with no partner, at a partner's last instant"
)

// OperatorCases returns those of windows and joins.
func OperatorCases() []Case {
	return []Case{
		windowBefore1970, onAWindowsStart, onAWindowsLastInstant, unevenDay, oneGapApart, sessionsMerged,
		keyNaN, keyNil, endTiedBySplit, endTiedByValue, rankTiedByValue, extremeTiedByBytes,
		nilNotCounted, nilNotRanked, nilNotMeasured, onlyNil, nanPassedOver, onlyNaN, negativeMeanRounded,
		onTheLowerBound, onTheUpperBound, pairedWithItself, severalPartners, aloneAtItsOwnTime, aloneAtTheLastInstant,
	}
}

// Cases returns those of sources and bolts.
func Cases() []Case {
	return []Case{
		emptySplit, disorder, exactlyOnLag, behindLag, lateBeforeWatermark, zeroTime, timeOutOfRange, timeAhead, before1970,
		emittedEarlier, emittedLater,
		tieByInput, tieBySource, tieBySplit, tieInSplit, tieByValue, tieWithAndWithoutSplit, tieOfTupleAndTimer, tieOfTimers,
		timerReplaced, timerCleared, timerSetToPast, timerSetByTimer, timerSetByTimerToNow,
		timerAtTheEnd, timerSetPastTheEnd, timerSpent, tuplePastTheEnd,
		exactlyOnTTL, expired,
	}
}

// meet notes a case if it applies, and returns whether it does.
func (m *model) meet(c Case, applies bool) bool {
	if applies {
		m.Met[c] = true
	}
	return applies
}
