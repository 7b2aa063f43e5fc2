package engine

import (
	"context"
	"errors"
)

// construct runs the constructors of the task's routers, and then its own.
func (t *Task) construct() {
	t.open.Store(true)
	for _, e := range t.emitters {
		e.newRouters()
	}
	if !t.x.isAborted() {
		t.call("in its constructor", func() error { return t.stage.New(t) })
	}
}

// run is the goroutine of a task that is not fused.
func (t *Task) run() {
	family := t.family()
	defer closeAll(family)
	defer t.failUnlessClosed(family[len(family)-1])

	if t.stage.isSpout() {
		t.runSpout()
	} else {
		t.runBolt()
	}
	for _, member := range family {
		member.finish()
	}
}

// failUnlessClosed catches user code that ended the goroutine.
func (t *Task) failUnlessClosed(last *Task) {
	if last.open.Load() && !t.x.isAborted() {
		t.fail("", errGoexit)
	}
}

// finish ends a task that has had its last input. Its receivers hear of the
// end last, so that tasks drain and close upstream first.
func (t *Task) finish() {
	t.source = 0
	t.runHooks("in OnDrain", &t.onDrain)
	t.close()
	if !t.x.isAborted() {
		t.placeMark(mark{end: true})
	}
}

func (t *Task) placeMark(m mark) {
	for _, p := range t.ports {
		p.place(m)
	}
}

// runHooks runs the hooks in order, with those that they add, until the run aborts.
func (t *Task) runHooks(where string, hooks *[]func(context.Context) error) {
	for i := 0; i < len(*hooks) && !t.x.isAborted(); i++ {
		t.call(where, func() error { return (*hooks)[i](t.ctx) })
	}
}

func closeAll(tasks []*Task) {
	for _, t := range tasks {
		t.close()
	}
}

// close ends the task's context before its hooks run, so that a hook can wait
// for goroutines that watch it.
func (t *Task) close() {
	if !t.open.Load() {
		return
	}
	t.cancel()
	for _, e := range t.emitters {
		e.refuse(errors.New("the task has closed; emit from OnDrain instead"))
	}
	for len(t.onClose) > 0 {
		last := len(t.onClose) - 1
		hook := t.onClose[last]
		t.onClose = t.onClose[:last]
		if err := Protect(hook); err != nil {
			t.x.addError(t.wrap("in OnClose", err))
		}
	}
	t.open.Store(false)
}
