package tally

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/mesh"
	"github.com/topoc-dev/topoc/runtime/topo"
)

const keys = 60_000

// A visit adds 1 to the keys in turn, from its position up to a bound, and stops.
type visit struct {
	upTo     int64
	restored chan int64 // each task's sum
}

func (v visit) NewNumbers(t *NumbersTask) (topo.Spout, error) {
	return topo.SpoutFunc(func(context.Context) error {
		n := t.State.Position.Get()
		if n == v.upTo {
			return topo.ErrIdle
		}
		t.Out.Number.Emit(Number{Key: n % keys, Value: 1})
		t.State.Position.Set(n + 1)
		return nil
	}), nil
}

func (v visit) NewAdd(t *AddTask) (AddBolt, error) {
	if v.restored != nil { // or else it must not look, which counts as a touch
		var sum int64
		for _, value := range t.State.Sum.All() {
			sum += *value
		}
		v.restored <- sum
	}
	return AddFunc(func(_ context.Context, n Number) error {
		*t.State.Sum.Current() += n.Value
		return nil
	}), nil
}

func (visit) NewReport(*ReportTask) (ReportBolt, error) {
	return ReportFunc(func(context.Context, Sum) error { return nil }), nil
}

func advance(t *testing.T, upTo int64, options ...topo.Option) {
	t.Helper()
	if err := NewTally(visit{upTo: upTo}).Run(t.Context(), append(options, topo.UntilCaughtUp())...); err != nil {
		t.Fatal(err)
	}
}

// restoredSum starts the job, which goes on to upTo.
func restoredSum(t *testing.T, upTo int64, options ...topo.Option) (sum int64, err error) {
	v := visit{upTo, make(chan int64, 16)}
	err = NewTally(v).Run(t.Context(), append(options, topo.UntilCaughtUp())...)
	for len(v.restored) > 0 {
		sum += <-v.restored
	}
	return sum, err
}

func latestFiles(t *testing.T, s checkpoint.Store) (names []string) {
	t.Helper()
	c, _, err := checkpoint.Latest(t.Context(), s, nil)
	if err != nil || len(c.Files) != 1 {
		t.Fatalf("no state has shared files: %v", err)
	}
	for _, f := range c.Files[0].Files {
		names = append(names, f.Name)
	}
	return names
}

func TestSharedFilesServeAnyParallelismAndWorkers(t *testing.T) {
	m := mesh.WithStore(t, 3)
	advance(t, keys, m.Option(), topo.Parallelism("add", 1))
	first, upTo := latestFiles(t, m.Store)[0], int64(keys)
	for _, tasks := range []int{5, 2, 7} {
		upTo += 900
		advance(t, upTo, m.Option(), topo.Parallelism("add", tasks))
		if files := latestFiles(t, m.Store); files[0] != first {
			t.Errorf("with %d tasks, the files are %v, which no longer start with %s", tasks, files, first)
		}
	}
	if sum, err := restoredSum(t, upTo, m.Option()); err != nil || sum != upTo {
		t.Errorf("the restored sum is %d, want %d: %v", sum, upTo, err)
	}
}

func TestAStartPassesOverACheckpointOnlyForAFileOfItsOwn(t *testing.T) {
	dir := t.TempDir()
	var log strings.Builder
	options := []topo.Option{topo.Checkpoints(dir, time.Hour), topo.Parallelism("add", 1), topo.Logger(slog.New(slog.NewTextHandler(&log, nil)))}
	advance(t, keys, options...)
	advance(t, keys+keys/5, options...)
	folder, err := checkpoint.ReadFolder(dir)
	if err != nil {
		t.Fatal(err)
	}
	remove := func(name string) {
		if err := os.Remove(filepath.Join(dir, "topoc.shared", name)); err != nil {
			t.Fatal(err)
		}
	}
	files := latestFiles(t, folder)
	remove(files[len(files)-1])
	backup := filepath.Join(t.TempDir(), "backup")
	if err := os.CopyFS(backup, os.DirFS(dir)); err != nil {
		t.Fatal(err)
	}
	sum, err := restoredSum(t, keys, append(options, topo.Checkpoints(backup, time.Hour))...)
	if err != nil || sum != keys || !strings.Contains(log.String(), files[len(files)-1]) {
		t.Errorf("the restored sum is %d, want %d after a warning: %v\n%s", sum, keys, err, &log)
	}
	remove(files[0])
	if _, err := restoredSum(t, keys, options...); err == nil || !strings.Contains(err.Error(), files[0]) {
		t.Errorf("got %v, want a refusal that names %s", err, files[0])
	}
}
