package workload

import (
	"context"
	"errors"
	"slices"

	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// failOneIn is the share of tuples that fail, where the bolt's policy lets them.
const failOneIn = 8

var errTuple = errors.New("planned failure")

// A fate says how a tuple fails. Every try but the last does, with no effect.
type fate struct {
	tries  int
	doomed bool // the last try fails too
	// inert is for a doomed tuple whose last try fails before it has any effect.
	inert     bool
	permanent bool // the last error says that there are to be no more tries
	panics    bool

	tried int
}

func fateOf(bolt *dsl.Component, in *dsl.Input, seed uint64) fate {
	r := random(seed)
	if !r.oneIn(failOneIn) {
		return fate{tries: 1}
	}
	most := 1 + bolt.Policy.Retries
	f := fate{tries: 1 + r.below(most), panics: r.oneIn(4)}
	mayGiveUp := bolt.Policy.Skip || !in.Failed && slices.Contains(bolt.FailedOutputs, in.Stream)
	if mayGiveUp && !r.oneIn(4) {
		f.doomed, f.inert, f.permanent = true, r.oneIn(2), f.tries < most
	}
	return f
}

func (f *fate) isLastTry() bool { return f.tried >= f.tries }

func (f *fate) fail() error {
	switch {
	case f.permanent && f.isLastTry():
		return topo.Permanent(errTuple)
	case f.panics:
		panic(errTuple.Error())
	}
	return errTuple
}

// try makes one try in the handler.
func (b *Bolt) try(d *delivery) error {
	d.tried++
	if b.retrying = d; d.isLastTry() {
		b.retrying = nil
	}
	return b.conclude(d)
}

// startWork has the same outcome as try, by way of [topo.Async]. Tries fail in
// the work and in its continuation by turns.
func (b *Bolt) startWork(d *delivery) {
	b.async.Go(func(context.Context) (uint64, error) {
		if d.tried++; d.isLastTry() && d.inert || !d.isLastTry() && d.tried%2 == 1 {
			return 0, d.fail()
		}
		return d.seed, nil
	}, func(_ context.Context, result uint64) error {
		if result != d.seed || b.Source() != d.source {
			b.violate("a continuation of %s has the result or the source of another tuple", d.in.Handler)
		}
		return b.conclude(d)
	})
}

func (b *Bolt) conclude(d *delivery) error {
	if !d.isLastTry() || d.inert {
		return d.fail()
	}
	b.apply(d)
	if d.doomed {
		return d.fail()
	}
	return nil
}
