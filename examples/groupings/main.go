// Groupings sends nine visits through every grouping, on two simulated workers,
// and prints which task got which. A visit is its user's letter and its number.
package main

//go:generate go tool topoc generate

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/topoc-dev/topoc/runtime/topo"
)

// users has a letter for each visit.
const users = "aabacadab"

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer) error {
	a := new(app)
	if err := NewGroupings(a).Run(ctx, topo.SimulateWorkers(2)); err != nil {
		return err
	}
	fmt.Fprintf(out, "The spout is on worker %d.\n\n", a.spoutWorker)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "GROUPING\tTASK\tWORKER\tVISITS")
	for _, r := range a.recorders {
		visits := strings.Join(r.visits, " ")
		if visits == "" {
			visits = "-"
		}
		fmt.Fprintf(table, "%s\t%d\t%d\t%s\n", r.Component(), r.ID(), r.Worker(), visits)
	}
	return table.Flush()
}

// Constructors run one after another, so they share app without a lock.
type app struct {
	spoutWorker int
	recorders   []*recorder
}

func (a *app) NewVisits(t *VisitsTask) (topo.Spout, error) {
	a.spoutWorker = t.Worker()
	return topo.SpoutFunc(func(context.Context) error {
		for i, user := range users {
			visit := Visit{Number: int64(i + 1), User: string(user)}
			t.Out.Visit.Emit(visit)

			// Three visits in a row for each task.
			targets := t.Out.Assigned.Targets()
			if err := t.Out.Assigned.EmitDirect(targets[i/3%len(targets)], Assigned{Visit: visit}); err != nil {
				return err
			}
		}
		return topo.ErrDone
	}), nil
}

func (*app) NewOddOrEven(_ *topo.Task, targets []topo.TaskID) (topo.Router[Visit], error) {
	return func(v Visit, dst []topo.TaskID) []topo.TaskID {
		return append(dst, targets[int(v.Number)%len(targets)])
	}, nil
}

// A recorder serves every bolt.
type recorder struct {
	*topo.Task
	visits []string
}

func (r *recorder) OnVisit(_ context.Context, v Visit) error {
	r.visits = append(r.visits, fmt.Sprint(v.User, v.Number))
	return nil
}

func (r *recorder) OnAssigned(ctx context.Context, a Assigned) error { return r.OnVisit(ctx, a.Visit) }

func (a *app) record(t *topo.Task) *recorder {
	r := &recorder{Task: t}
	a.recorders = append(a.recorders, r)
	return r
}

func (a *app) NewShuffle(t *ShuffleTask) (ShuffleBolt, error) { return a.record(t.Task), nil }
func (a *app) NewFields(t *FieldsTask) (FieldsBolt, error)    { return a.record(t.Task), nil }
func (a *app) NewAll(t *AllTask) (AllBolt, error)             { return a.record(t.Task), nil }
func (a *app) NewGlobal(t *GlobalTask) (GlobalBolt, error)    { return a.record(t.Task), nil }
func (a *app) NewNone(t *NoneTask) (NoneBolt, error)          { return a.record(t.Task), nil }
func (a *app) NewDirect(t *DirectTask) (DirectBolt, error)    { return a.record(t.Task), nil }
func (a *app) NewCustom(t *CustomTask) (CustomBolt, error)    { return a.record(t.Task), nil }

func (a *app) NewLocalOrShuffle(t *LocalOrShuffleTask) (LocalOrShuffleBolt, error) {
	return a.record(t.Task), nil
}

func (a *app) NewPartialKey(t *PartialKeyTask) (PartialKeyBolt, error) {
	return a.record(t.Task), nil
}
