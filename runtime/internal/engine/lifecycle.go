package engine

import "errors"

// construct runs the constructors of the task's routers, and then its own.
func (t *Task) construct() {
	t.open.Store(true)
	t.guardGoexit("in its constructor", func() {
		for _, e := range t.emitters {
			e.newRouters()
		}
		t.callHook("in its constructor", func() error { return t.stage.New(t) })
	})
}

// run is the goroutine of a task that is not fused.
func (t *Task) run() {
	defer closeAll(t.family)
	t.guardGoexit("", func() {
		t.commitFamily() // a commit is repeated after a restore
		if t.spout != nil {
			t.spout.run()
		} else {
			t.runBolt()
		}
	})
}

// callHook runs user code, unless the run has aborted.
func (t *Task) callHook(where string, hook func() error) {
	if !t.x.isAborted() {
		t.call(where, hook)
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
	if t.flowing = false; t.work != nil {
		t.work.running.Wait()
	}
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
