//go:build unix

package file

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"log/slog"
	"os"
	"strings"
	"testing"

	"github.com/topoc-dev/topoc/runtime/connect"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// A pausingDisk calls pause before each operation, and skips syncs.
type pausingDisk struct {
	systemDisk
	pause func()
}

func (d pausingDisk) stat(p string) (fs.FileInfo, error)   { d.pause(); return d.systemDisk.stat(p) }
func (d pausingDisk) list(p string) ([]fs.DirEntry, error) { d.pause(); return d.systemDisk.list(p) }
func (d pausingDisk) empty(p string) error                 { d.pause(); return d.systemDisk.empty(p) }
func (d pausingDisk) remove(p string) error                { d.pause(); return d.systemDisk.remove(p) }
func (d pausingDisk) makeFolder(p string) error            { d.pause(); return d.systemDisk.makeFolder(p) }
func (d pausingDisk) syncFolder(p string) error            { _, err := d.stat(p); return err }

func (d pausingDisk) open(path string, flags int) (sinkHandle, error) {
	d.pause()
	h, err := d.systemDisk.open(path, flags)
	return pausingHandle{h, d.pause}, err
}

type pausingHandle struct {
	sinkHandle
	pause func()
}

func (h pausingHandle) Sync() error                 { return nil }
func (h pausingHandle) Stat() (fs.FileInfo, error)  { h.pause(); return h.sinkHandle.Stat() }
func (h pausingHandle) Write(p []byte) (int, error) { h.pause(); return h.sinkHandle.Write(p) }

func (h pausingHandle) ReadAt(p []byte, at int64) (int, error) {
	h.pause()
	return h.sinkHandle.ReadAt(p, at)
}

// WriteAt also pauses half way.
func (h pausingHandle) WriteAt(p []byte, at int64) (int, error) {
	half := len(p) / 2
	h.pause()
	if n, err := h.sinkHandle.WriteAt(p[:half], at); err != nil {
		return n, err
	}
	h.pause()
	n, err := h.sinkHandle.WriteAt(p[half:], at+int64(half))
	return half + n, err
}

// A takeover is a job of one task, whose workers follow one another. Each row names
// the worker that wrote it, so a row in the wrong place cannot pass for the right one.
type takeover struct {
	sinkSite
	task   *topo.Task
	option SinkOption

	epoch      uint64
	checkpoint []connect.Batch[sinkState]
	want       string // the output, as of the checkpoint
	seen       string
}

const yesterday = "n\nyesterday's rows, of which there are many\n"

// A sinkWorker runs a disk operation at a time.
type sinkWorker struct {
	job  *takeover
	step func() (struct{}, bool)
	err  error
}

// start restores the checkpoint, and shuts out earlier workers' checkpoints. The
// worker commits so many batches. With crash, it stops short of its last commit.
func (j *takeover) start(batches int, crash bool) *sinkWorker {
	j.epoch++
	start := connect.Start[sinkState]{Checkpointing: true, Epoch: j.epoch, MayHavePredecessor: true, Restored: j.checkpoint}
	config, err := newSinkConfig([]SinkOption{j.option})
	j.must(err)
	w := &sinkWorker{job: j}
	w.step, _ = iter.Pull(func(yield func(struct{}) bool) {
		config.disk = pausingDisk{pause: func() { yield(struct{}{}) }}
		out, err := sinkTarget{config, j.task, start, j.path, "n\n"}.openStaged()
		if w.err = err; err == nil {
			w.err = errors.Join(j.work(out, start, batches, crash), out.close())
		}
	})
	return w
}

func (j *takeover) work(out rowOutput, start connect.Start[sinkState], batches int, crash bool) error {
	if err := out.begin(); err != nil {
		return err
	}
	for _, batch := range start.Restored {
		if err := out.commit(batch.Value); err != nil {
			return err
		}
	}
	for i := range batches {
		row := fmt.Sprintf("batch %d of epoch %d\n", i, start.Epoch)
		if err := out.write([]byte(row)); err != nil {
			return err
		}
		batch, err := out.prepare()
		if err != nil {
			return err
		} else if start.Epoch != j.epoch {
			continue // the checkpoint is refused, which a worker may be slow to notice
		}
		j.checkpoint, j.want = []connect.Batch[sinkState]{{Value: batch}}, j.want+row
		if crash && i == batches-1 {
			return nil
		}
		if err := out.commit(batch); err != nil {
			return err
		}
	}
	return out.write([]byte("in no checkpoint\n"))
}

// run makes so many steps, or all if that is negative, and reports whether more
// remain. No step may take back a row, or publish one too early.
func (w *sinkWorker) run(steps int) (more bool) {
	j := w.job
	for more = true; more && steps != 0; steps-- {
		_, more = w.step()
		now := j.read("out.csv")
		if now == yesterday && j.seen == "" {
			continue
		}
		if !strings.HasPrefix(now, j.seen) || !strings.HasPrefix(j.want, now) {
			j.Fatalf("the output went from %q to %q, and the checkpoint has %q", j.seen, now, j.want)
		}
		j.seen = now
	}
	return more
}

func (w *sinkWorker) finish() {
	w.run(-1)
	w.job.must(w.err)
}

// The predecessor freezes at each of its steps, and wakes at each of its successor's.
func TestAFrozenSinkCannotHurtItsSuccessor(t *testing.T) {
	if testing.Short() {
		t.Skip("tries every pair of steps, one step at a time")
	}
	for name, c := range map[string]struct {
		option   SinkOption
		kept     string
		restored bool
	}{
		"overwriting":                 {Overwrite(), "n\n", false},
		"overwriting after a restore": {Overwrite(), "n\n", true},
		"appending":                   {Append(), yesterday, false},
	} {
		t.Run(name, func(t *testing.T) {
			s, task := newSinkSite(t), spentTask(t)
			for freeze, moreFreezes := 1, true; moreFreezes; freeze++ {
				for wake, moreWakes := 1, true; moreWakes; wake++ {
					s.put(yesterday)
					j := &takeover{sinkSite: s, task: task, option: c.option, want: c.kept}
					if c.restored {
						j.start(1, true).finish()
					}
					frozen := j.start(1, false)
					moreFreezes = frozen.run(freeze)
					successor := j.start(2, true)
					moreWakes = successor.run(wake)
					frozen.run(-1) // it may fail
					successor.finish()
					j.start(0, false).finish()
					s.holds(j.want)
					s.lists("out.csv")
					if t.Failed() {
						t.Fatalf("frozen at step %d, and woken at step %d", freeze, wake)
					}
				}
			}
		})
	}
}

// spentTask returns a task of a run that is over.
func spentTask(t *testing.T) (task *topo.Task) {
	s := newSinkSite(t)
	s.refused(s.run(sinkJob{bolt: func(t *topo.Task) (numberHandler, error) {
		task = t
		return nil, errors.New("enough")
	}}, topo.Logger(slog.New(slog.DiscardHandler))), "enough")
	return task
}

func TestOverwriteKeepsTheFile(t *testing.T) {
	inBothModes(t, "behind a link", func(s sinkSite, opts ...topo.Option) {
		elsewhere := newSinkSite(s.T)
		elsewhere.put(yesterday)
		s.must(errors.Join(os.Chmod(elsewhere.path, 0o640), os.Symlink(elsewhere.path, s.path)))
		before, err := os.Stat(elsewhere.path)
		s.must(err)
		s.must(s.run(sinkJob{count: 3, bolt: toCSV(s.path, Overwrite())}, opts...))
		elsewhere.holds(countTo(3))
		if after, err := os.Stat(s.path); err != nil || !os.SameFile(before, after) || after.Mode() != before.Mode() {
			s.Errorf("the file went from %v to %v, with the error %v", before, after, err)
		}
	})
	inBothModes(t, "in a linked folder's parent", func(s sinkSite, opts ...topo.Option) {
		s.put(yesterday)
		link := s.TempDir() + "/link"
		s.must(errors.Join(os.Mkdir(s.folder+"/sub", 0o777), os.Symlink(s.folder+"/sub", link)))
		s.Chdir(link)
		s.must(s.run(sinkJob{count: 3, bolt: toCSV("../out.csv", Overwrite())}, opts...))
		s.holds(countTo(3))
	})
}
