package file

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// Each of these rolls with its third row, so a batch has both rolled and open files.
var faultSpecs = map[string]partSpec{
	"plain":     {folder: byParity, opts: []RollOption{RollSize(8)}},
	"converted": {format: listFormat{"v1"}, folder: byParity, opts: []RollOption{RollSize(26)}},
}

// crashBeforeCommit leaves two batches of rolled files, and open ones.
func (l *lake) crashBeforeCommit(spec partSpec) {
	l.start(spec.with(watched(nil)), 1).writeUpTo(5).snapshot().writeUpTo(8).snapshot().complete().crash()
}

// wholeLife takes every kind of step, after crashBeforeCommit.
func (r *lakeRun) wholeLife() error {
	return r.begin().writeUpTo(13).checkpoint().writeUpTo(14).stop()
}

// atStep calls act at the step of a number, and at each later one with isFirst false.
func atStep(number int, act func(isFirst bool) error) RollOption {
	var mu sync.Mutex
	return watched(func(step diskStep) error {
		mu.Lock()
		defer mu.Unlock()
		if step.op != "sync" || number <= 0 { // nothing tells the moments before and after one apart
			number--
		}
		if number >= 0 {
			return nil
		}
		return act(number == -1)
	})
}

// forEachStep goes on until a life has ended before the step. Short mode tries every eleventh.
func forEachStep(t *testing.T, try func(l *lake, spec partSpec, step int) (wasReached bool)) {
	for name, spec := range faultSpecs {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			step, stride := 0, 1
			if testing.Short() {
				stride = 11
			}
			for wasReached := true; wasReached; step += stride {
				l := newLake(t)
				l.crashBeforeCommit(spec)
				if wasReached = try(l, spec, step); t.Failed() {
					t.Fatalf("at step %d", step)
				}
			}
			if step < 50 {
				t.Errorf("a life has only %d steps", step)
			}
		})
	}
}

func TestPartitionedSinkIsKilledAtEachStep(t *testing.T) {
	forEachStep(t, func(l *lake, spec partSpec, step int) (wasReached bool) {
		_ = l.launch(spec.with(atStep(step, func(bool) error {
			wasReached = true
			return errors.New("the process is dead")
		})), 1, true).wholeLife()
		taken := l.takeAway()
		l.must(l.start(spec.with(watched(nil)), 1+step%2).writeUpTo(16).stop())
		l.wantEachOnce(append(taken, l.takeAway()...), 16)
		l.hasStages(0)
		return wasReached
	})
}

func TestPartitionedSinkMeetsAFullDiskAtEachStep(t *testing.T) {
	forEachStep(t, func(l *lake, spec partSpec, step int) (wasReached bool) {
		err := l.launch(spec.with(atStep(step, func(isFirst bool) error {
			if wasReached = true; isFirst {
				return syscall.ENOSPC
			}
			return nil
		})), 1, true).wholeLife()
		if err != nil && !errors.Is(err, syscall.ENOSPC) {
			l.Errorf("the error hides its cause: %v", err)
		}
		l.must(l.start(spec.with(watched(nil)), 1).writeUpTo(16).stop())
		l.wantEachOnce(l.takeAway(), 16)
		l.hasStages(0)
		return wasReached
	})
}

func TestPartitionedSinkFreezesAtEachStep(t *testing.T) {
	// The predecessor wakes between two of its successor's acts, or after the last.
	acts := []func(*lakeRun){
		func(r *lakeRun) { r.Construct() },
		func(r *lakeRun) { r.each(r.Start).writeUpTo(17).snapshot() },
		func(r *lakeRun) { r.complete().commit() },
		func(r *lakeRun) { r.lake.must(r.writeUpTo(20).stop()) },
	}
	for wakeAfter := range acts {
		t.Run(fmt.Sprint("waking after act ", wakeAfter), func(t *testing.T) {
			t.Parallel()
			forEachStep(t, func(l *lake, spec partSpec, step int) bool {
				frozen, wake, ended := make(chan struct{}), make(chan struct{}), make(chan error, 1)
				predecessor := l.launch(spec.with(atStep(step, func(isFirst bool) error {
					if isFirst {
						close(frozen)
						<-wake
					}
					return nil
				})), 1, true)
				go func() { ended <- predecessor.wholeLife() }()
				select {
				case <-frozen:
				case err := <-ended:
					l.must(err)
					return false
				}
				taken := l.takeAway()
				successor := l.launch(spec.with(watched(nil)), 1, true)
				for i, act := range acts {
					act(successor)
					if taken = append(taken, l.takeAway()...); i == wakeAfter {
						close(wake)
						<-ended
					}
				}
				l.must(l.start(spec.with(watched(nil)), 1).stop())
				l.wantEachOnce(append(taken, l.takeAway()...), 20)
				l.hasStages(0)
				return true
			})
		})
	}
}

// A successor may also stand at any step while its predecessor publishes the same checkpoint.
func TestPredecessorCommitsAtEachStepOfARestart(t *testing.T) {
	forEachStep(t, func(l *lake, spec partSpec, step int) (wasReached bool) {
		predecessor := l.start(spec.with(watched(nil)), 1).writeUpTo(13).snapshot().writeUpTo(16).snapshot().complete()
		var taken []numbered
		l.must(l.start(spec.with(atStep(step, func(isFirst bool) error {
			if wasReached = true; isFirst {
				predecessor.commit().writeUpTo(22).snapshot()
				taken = l.takeAway()
			}
			return nil
		})), 1).stop())
		_ = predecessor.Close() // it may have missed its stage
		l.wantEachOnce(append(taken, l.takeAway()...), 16)
		return wasReached
	})
}

// A cache knows what a power cut could undo.
type cache struct {
	*testing.T
	root  string
	mu    sync.Mutex
	bytes map[string]bool // files
	names map[string]bool // files and folders that were made or renamed
}

func newCache(l *lake) *cache {
	return &cache{T: l.T, root: l.root, bytes: map[string]bool{}, names: map[string]bool{}}
}

func (c *cache) see(step diskStep) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch step.op {
	case "write":
		if !isMark(path.Base(step.path)) { // only its name counts
			c.bytes[step.path] = true
		}
	case "create", "mkdir":
		c.names[step.path] = true
	case "rename":
		if !isMark(path.Base(step.path)) {
			for name := range c.names {
				if name == step.path || strings.HasPrefix(step.to, name+"/") || strings.HasPrefix(path.Base(name), publishedMark) {
					c.Errorf("%s is published before the name %s is durable", step.to, name)
				}
			}
		}
		if c.bytes[step.path] {
			c.Errorf("%s is published before its bytes are durable", step.to)
		}
		c.names[step.path], c.names[step.to] = true, true
	case "sync":
		delete(c.bytes, step.path)
		for name := range c.names {
			if path.Dir(name) == step.path {
				delete(c.names, name)
			}
		}
	}
	return nil
}

// wantDurable leaves out the folders of files that are not published yet.
func (c *cache) wantDurable(when string) {
	c.Helper()
	for name := range c.bytes {
		c.Errorf("%s, the bytes of %s are not durable", when, name)
	}
	for name := range c.names {
		if info, err := os.Stat(filepath.Join(c.root, name)); name[0] == '.' || err != nil || !info.IsDir() {
			c.Errorf("%s, the name %s is not durable", when, name)
		}
	}
}

func TestPartitionedSinkSyncsInOrder(t *testing.T) {
	for name, spec := range faultSpecs {
		t.Run(name, func(t *testing.T) {
			l := newLake(t)
			c := newCache(l)
			spec := spec.with(watched(c.see))
			for range 2 {
				r := l.start(spec, 2)
				for range 3 {
					r.writeUpTo(r.next + 5).snapshot().complete()
					c.wantDurable("after a snapshot")
					r.commit()
					c.wantDurable("after a commit")
				}
				r.writeUpTo(r.next + 5).snapshot().complete().crash()
			}
			l.must(l.start(spec, 1).stop())
			l.wantEachOnce(l.takeAway(), 40)
		})
	}
}

// A predecessor that was killed before its syncs has left its renames in the cache.
func TestRepeatedCommitSyncsWhatAnotherHasRenamed(t *testing.T) {
	l := newLake(t)
	c := newCache(l)
	spec, isDead := partSpec{folder: byParity, opts: []RollOption{RollSize(1)}}, false
	r := l.start(spec.with(watched(func(step diskStep) error {
		if isDead {
			return errors.New("the process is dead")
		}
		if step.op == "rename" && strings.HasPrefix(step.to, "odd") {
			isDead = true
		}
		return c.see(step)
	})), 1)
	l.refused(r.writeUpTo(1).checkpoint().Close(), "dead")
	l.hasFiles("[0]")
	l.start(spec.with(watched(c.see)), 1).snapshot().crash()
	c.wantDurable("after a restart")
}

func TestIdleOpenFilesCostNoSteps(t *testing.T) {
	l := newLake(t)
	var mu sync.Mutex
	var steps []diskStep
	r := l.start(partSpec{folder: func(t numbered) string { return fmt.Sprint(t.N % 20) }, opts: []RollOption{watched(func(step diskStep) error {
		mu.Lock()
		defer mu.Unlock()
		steps = append(steps, step)
		return nil
	})}}, 1).writeUpTo(20).checkpoint()
	steps = nil
	if r.checkpoint(); len(steps) > 0 {
		t.Errorf("a checkpoint with no new row takes the steps %v", steps)
	}
	r.writeUpTo(21).checkpoint()
	if syncs := slices.DeleteFunc(steps, func(s diskStep) bool { return s.op != "sync" }); len(syncs) != 1 {
		t.Errorf("a checkpoint with one new row syncs %v", syncs)
	}
	l.must(r.stop())
}
