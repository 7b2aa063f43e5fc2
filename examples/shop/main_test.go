package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/topoc-dev/topoc/runtime/topo"
	"github.com/topoc-dev/topoc/runtime/topotest"
)

// asProgram makes the test binary run the shop. If its value is a duration, the
// process is killed when it has read the orders of that much time.
const asProgram = "SHOP_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	if value := os.Getenv(asProgram); value != "" {
		if life, err := time.ParseDuration(value); err == nil {
			topo.Main(NewShop(&doomed{app{in: "in", out: "shop.out"}, opening.Add(life)}))
		}
		main()
	}
	m.Run()
}

// doomed reads its input a little at a time, with checkpoints between, and is killed on the way.
type doomed struct {
	app
	death time.Time
}

func (d *doomed) NewClicks(t *ClicksTask) (topo.Spout, error) {
	spout, err := d.app.NewClicks(t)
	return paced(t.Task, spout), err
}

func (d *doomed) NewPayments(t *PaymentsTask) (topo.Spout, error) {
	spout, err := d.app.NewPayments(t)
	return paced(t.Task, spout), err
}

func (d *doomed) NewOrders(t *OrdersTask) (topo.Spout, error) {
	spout, err := d.app.NewOrders(t)
	return paced(t.Task, topo.SpoutFunc(func(ctx context.Context) error {
		err := spout.Next(ctx)
		if t.Watermark().After(d.death) {
			self, _ := os.FindProcess(os.Getpid()) // it exists
			return self.Kill()
		}
		return err
	})), err
}

// paced lets a spout read about twenty minutes past each complete checkpoint.
func paced(t *topo.Task, spout topo.Spout) topo.Spout {
	var limit time.Time
	t.OnCommit(func(context.Context, uint64) error {
		limit = t.Watermark().Add(20 * time.Minute)
		return nil
	})
	return topo.SpoutFunc(func(ctx context.Context) error {
		if t.Watermark().After(limit) {
			return topo.ErrIdle
		}
		return spout.Next(ctx)
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func command(t *testing.T, dir, mode string, args ...string) *exec.Cmd {
	self, err := os.Executable()
	must(t, err)
	cmd := exec.CommandContext(t.Context(), self, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), asProgram+"="+mode), t.Output()
	return cmd
}

func jsonLines[T any](t *testing.T, rows []T) string {
	t.Helper()
	var lines strings.Builder
	for _, row := range rows {
		must(t, json.NewEncoder(&lines).Encode(row))
	}
	return lines.String()
}

func checkLines[T any](t *testing.T, where, text string, rows []T) {
	t.Helper()
	got, want := slices.Sorted(strings.Lines(text)), slices.Sorted(strings.Lines(jsonLines(t, rows)))
	if !slices.Equal(got, want) || len(want) == 0 {
		t.Errorf("%s, of %d rows (-want +got):\n%s", where, len(want), cmp.Diff(want, got))
	}
}

func checkFile[T any](t *testing.T, path string, rows []T) {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	checkLines(t, path, string(data), rows)
}

func checkReports(t *testing.T, dir string, want reports) {
	t.Helper()
	checkFile(t, filepath.Join(dir, "visits.jsonl"), want.visits)
	checkFile(t, filepath.Join(dir, "revenue.jsonl"), want.revenue)
	checkFile(t, filepath.Join(dir, "ranking.jsonl"), want.ranking)
	checkFile(t, filepath.Join(dir, "conversions.jsonl"), want.conversions)
	checkFile(t, filepath.Join(dir, "unpaid.jsonl"), want.unpaid)
	checkFile(t, filepath.Join(dir, "late.jsonl"), want.late)
}

func TestReportsMatchAPlainComputation(t *testing.T) {
	data, in := makeUp(), t.TempDir()
	must(t, data.write(in))
	want := plainly(data)
	topotest.EachMode(t, func(t *testing.T, mode topo.Option) {
		a := &app{in: in, out: t.TempDir()}
		must(t, NewShop(a).Run(t.Context(), mode))
		checkReports(t, a.out, want)
	})
}

func TestRunsWithNoArguments(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts a process")
	}
	dir := t.TempDir()
	must(t, command(t, dir, "main").Run())
	checkReports(t, filepath.Join(dir, "shop.out"), plainly(makeUp()))
}

func TestEachRowAppearsOnceThroughKillsAndRescales(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts processes")
	}
	data, dir := makeUp(), t.TempDir()
	must(t, data.write(filepath.Join(dir, "in")))
	flags := func(tasks int) []string {
		args := []string{"-checkpoint-dir=state", "-checkpoint-interval=5ms", fmt.Sprint("-parallelism=clicks=", min(tasks, 2))}
		for name := range strings.FieldsSeq("unique lookup visits revenue demand convert settle") {
			args = append(args, fmt.Sprintf("-parallelism=%s=%d", name, tasks))
		}
		return args
	}
	var seen string
	checkGrowth := func() {
		t.Helper()
		revenue, err := os.ReadFile(filepath.Join(dir, "shop.out", "revenue.jsonl"))
		must(t, err)
		if len(revenue) <= len(seen) || !strings.HasPrefix(string(revenue), seen) {
			t.Fatalf("the run did not add to the %d bytes that were written before it", len(seen))
		}
		seen = string(revenue)
	}

	for _, run := range []struct {
		life  string
		tasks int
	}{{"2h", 2}, {"3h30m", 5}, {"5h", 1}} {
		cmd := command(t, dir, run.life, flags(run.tasks)...)
		if err := cmd.Run(); cmd.ProcessState.ExitCode() != -1 {
			t.Fatalf("the run ended before the kill: %v", err)
		}
		checkGrowth()
	}
	must(t, command(t, dir, "main", append(flags(3), "-in=in")...).Run())
	checkGrowth()
	checkReports(t, filepath.Join(dir, "shop.out"), plainly(data))
}
