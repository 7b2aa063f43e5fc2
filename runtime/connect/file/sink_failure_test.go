package file

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/topoc-dev/topoc/internal/filelock"
	"github.com/topoc-dev/topoc/runtime/topo"
)

var errDiskFull = errors.New("the disk is full")

// A dyingDisk makes so many changes and then no more, which leaves the files as
// a kill would. The write that it dies in is half done.
type dyingDisk struct {
	systemDisk
	left atomic.Int64
}

func dieAfter(changes int) (*dyingDisk, SinkOption) {
	d := &dyingDisk{}
	d.left.Store(int64(changes))
	return d, SinkOption{func(c *sinkConfig) { c.disk = d }}
}

func (d *dyingDisk) died() bool { return d.left.Load() < 0 }

func (d *dyingDisk) change(do func(string) error, path string) error {
	if d.left.Add(-1) < 0 {
		return errDiskFull
	}
	return do(path)
}

func (d *dyingDisk) empty(path string) error      { return d.change(d.systemDisk.empty, path) }
func (d *dyingDisk) remove(path string) error     { return d.change(d.systemDisk.remove, path) }
func (d *dyingDisk) makeFolder(path string) error { return d.change(d.systemDisk.makeFolder, path) }
func (d *dyingDisk) syncFolder(path string) error { return d.change(skipSync, path) }

func skipSync(string) error { return nil }

func (d *dyingDisk) open(path string, flags int) (sinkHandle, error) {
	h := dyingHandle{disk: d}
	err := d.change(func(string) (err error) {
		h.sinkHandle, err = d.systemDisk.open(path, flags)
		return err
	}, path)
	return h, err
}

type dyingHandle struct {
	sinkHandle
	disk *dyingDisk
}

func (h dyingHandle) Sync() error { return h.disk.change(skipSync, "") }

func (h dyingHandle) Write(p []byte) (int, error) { return h.write(h.sinkHandle, p) }

func (h dyingHandle) WriteAt(p []byte, at int64) (int, error) {
	return h.write(io.NewOffsetWriter(h.sinkHandle, at), p)
}

func (h dyingHandle) write(to io.Writer, p []byte) (int, error) {
	switch left := h.disk.left.Add(-1); {
	case left >= 0:
		return to.Write(p)
	case left == -1:
		n, err := to.Write(p[:len(p)/2|1])
		return n, errors.Join(errDiskFull, err)
	}
	return 0, errDiskFull
}

func TestSinkSurvivesAFailureAtEachStep(t *testing.T) {
	want := countTo(5)
	for first, died := 0, true; died; first++ {
		died = false
		onSinkSite(t, fmt.Sprint("step ", first), func(s sinkSite) {
			const old = "an earlier run's rows\n"
			s.put(old)
			seen := ""
			// Later starts die too, at each step of recovering, until one gets through.
			for step, next := first, 0; ; step, next = next, next+1 {
				disk, option := dieAfter(step)
				err := s.run(sinkJob{count: 5, bolt: toCSV(s.path, Overwrite(), option)}, s.checkpoints)
				if err != nil && !errors.Is(err, errDiskFull) {
					s.Fatal(err)
				}
				now := strings.TrimPrefix(s.read("out.csv"), old)
				if !strings.HasPrefix(now, seen) || !strings.HasPrefix(want, now) || err == nil && now != want {
					s.Fatalf("the output went from %q to %q, with the error %v", seen, now, err)
				}
				if seen = now; !disk.died() {
					break
				}
				died = true
			}
			s.holds(want)
			s.lists("out.csv")
		})
	}
}

// firstStaged names the staging file that the output starts with.
func (s sinkSite) firstStaged() string {
	names, err := fs.Glob(os.DirFS(s.folder), ".out.csv.staged/0.*")
	if len(names) != 1 {
		s.Fatalf("the staging files are %q, with the error %v", names, err)
	}
	return names[0]
}

func TestSinkRefusesDamagedStagedRows(t *testing.T) {
	for words, damage := range map[string]func(string) error{
		"cannot be read": os.Remove,
		"cut short":      func(path string) error { return os.Truncate(path, 1) },
		"or its rows in": func(path string) error { return os.WriteFile(path, []byte("n\n0\n7\n"), 0o666) },
	} {
		onSinkSite(t, words, func(s sinkSite) {
			s.refused(s.run(sinkJob{count: 5, bolt: func(t *topo.Task) (numberHandler, error) {
				t.OnCommit(func(context.Context, uint64) error { return errors.New("crashed") })
				return toCSV(s.path)(t)
			}}, s.checkpoints), "crashed")
			s.must(damage(filepath.Join(s.folder, s.firstStaged())))
			s.refused(s.run(sinkJob{count: 5}, s.checkpoints), words)
			s.holds("")
		})
	}
}

func TestSinkFailureEndsTheRunEvenIfIgnored(t *testing.T) {
	for _, fused := range []bool{false, true} {
		inBothModes(t, fmt.Sprint("fused=", fused), func(s sinkSite, opts ...topo.Option) {
			disk, option := dieAfter(100)
			s.refused(s.run(sinkJob{count: 5, fused: fused, atSpout: crashAt(4), bolt: func(t *topo.Task) (numberHandler, error) {
				write, err := toCSV(s.path, option)(t)
				disk.left.Store(0)
				return func(ctx context.Context, n numbered) error {
					_ = write(ctx, n)
					return nil
				}, err
			}}, opts...), "out.csv: the disk is full")
		})
	}
}

func TestSinkFailureAfterItsHookFailsTheCheckpoint(t *testing.T) {
	onSinkSite(t, "staged", func(s sinkSite) {
		disk, option := dieAfter(100)
		s.refused(s.run(sinkJob{count: 5, bolt: func(t *topo.Task) (numberHandler, error) {
			write, err := toCSV(s.path, option)(t)
			t.OnCheckpoint(func(ctx context.Context, _ uint64) error {
				disk.left.Store(0)
				return write(ctx, numbered{-1})
			})
			return write, err
		}}, s.checkpoints), "the disk is full")
		s.must(s.run(sinkJob{count: 5}, s.checkpoints))
		s.holds(countTo(5))
	})
}

func TestSinkStagesOnDiskBetweenCheckpoints(t *testing.T) {
	onSinkSite(t, "many rows", func(s sinkSite) {
		const rows = 100_000
		s.must(s.run(sinkJob{count: 1, bolt: func(t *topo.Task) (numberHandler, error) {
			write, err := toCSV(s.path)(t)
			return func(ctx context.Context, n numbered) (err error) {
				for i := 0; i < rows && err == nil; i++ {
					err = write(ctx, n)
				}
				if staged := len(s.read(s.firstStaged())); staged < 2*rows-sinkBufferSize {
					s.Errorf("only %d bytes have left memory", staged)
				}
				s.holds("")
				return err
			}, err
		}}, s.checkpoints))
		s.holds("n\n" + strings.Repeat("0\n", rows))
	})
}

func TestSinkRefusesARowAfterTheLastCheckpoint(t *testing.T) {
	onSinkSite(t, "from OnCommit", func(s sinkSite) {
		s.refused(s.run(sinkJob{count: 1, bolt: func(t *topo.Task) (numberHandler, error) {
			write, err := toCSV(s.path)(t)
			t.OnCommit(func(ctx context.Context, _ uint64) error { return write(ctx, numbered{-1}) })
			return write, err
		}}, s.checkpoints), "after the last checkpoint")
		s.holds(countTo(1))
	})
}

func TestSinkRefusesAFileThatAnotherProcessWrites(t *testing.T) {
	inBothModes(t, "locked", func(s sinkSite, opts ...topo.Option) {
		s.put("theirs\n")
		other, err := filelock.Open(s.path, os.O_RDWR)
		s.must(err)
		s.must(other.Lock())
		job := sinkJob{count: 2, bolt: toCSV(s.path, Overwrite())}
		s.refused(s.run(job, opts...), "another process writes")
		s.holds("theirs\n")
		s.must(other.Close())
		s.must(s.run(job, opts...))
		s.holds(countTo(2))
	})
}
