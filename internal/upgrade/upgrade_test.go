package upgrade

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/topoc-dev/topoc/codegen"
	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/internal/checkpoint"
)

const shop = `topology shop
stream Sale timed(at) { customer long, at time }
stream Copy timed(at) { customer long, at time }
stream Rate { cents long }
stream Job direct timed(at) { at time }
spout till { out Sale, Job; watermark lag 1s; on_late skip; state position int8 }
spout rates { out Rate }
bolt tidy { in Rate from rates by none; out Rate }
bolt relay { in Sale by shuffle; out Copy }
bolt sums { in Copy by fields(customer) ordered; state total int8 keyed }
bolt prices { in Rate from tidy by all; state rate int8 broadcast }
bolt worker { in Job by direct ordered }
`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// edited returns shop with each old text replaced by the new one that follows it.
func edited(t *testing.T, edits ...string) []*dsl.Topology {
	t.Helper()
	topology, diags := dsl.Check(dsl.Source{Path: "shop.topo", Data: []byte(strings.NewReplacer(edits...).Replace(shop))})
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	return []*dsl.Topology{topology}
}

func newFolder(t *testing.T) *checkpoint.Folder {
	t.Helper()
	folder, err := checkpoint.OpenFolder(t.TempDir())
	must(t, err)
	t.Cleanup(func() { must(t, folder.Close()) })
	return folder
}

// commit stores a checkpoint of shop. The check reads no keyed state, so any bytes do for that.
func commit(t *testing.T, folder *checkpoint.Folder, id uint64) (sharedFile string) {
	t.Helper()
	watermark := []byte(`{"watermark": "2030-01-01T00:00:00Z", "greatest": "none"}`)
	part, err := checkpoint.WritePart(t.Context(), folder, id, 0, []checkpoint.Section{
		{Kind: checkpoint.Value, Component: "till", State: "position", Data: []byte{7}},
		{Kind: checkpoint.Connector, Component: "rates", State: "file positions", Data: []byte("[]")},
		{Kind: checkpoint.Connector, Component: "relay", State: checkpoint.EventTime, Data: watermark},
		{Kind: checkpoint.Connector, Component: "sums", State: checkpoint.EventTime, Data: watermark},
		{Kind: checkpoint.Value, Component: "prices", State: "rate", Data: []byte{1}},
		{Kind: checkpoint.Keyed, Component: "worker", State: "held Job", Count: 1, Data: []byte("?")},
	})
	must(t, err)
	name, err := folder.PutFile(t.Context(), id, []byte("four"))
	must(t, err)
	files := []checkpoint.File{{Part: checkpoint.Part{Name: name, Size: 4}, Range: checkpoint.AllHashes}}
	must(t, checkpoint.Commit(t.Context(), folder, checkpoint.Manifest{
		ID: id, Schema: codegen.Schema(edited(t)[0], nil), Parts: []checkpoint.Part{part},
		Files: []checkpoint.StateFiles{{Component: "sums", State: "total", Entries: 1, Files: files}},
	}))
	return filepath.Join(folder.String(), "topoc.shared", name)
}

// outcome gives a verdict or an error in lines that each start with their kind.
func outcome(v *Verdict, err error) string {
	if err != nil {
		return "error: " + err.Error() + "\n"
	}
	var text strings.Builder
	for kind, lines := range map[string][]string{"refusal": v.Refusals, "change": v.Changes, "unknown": v.Unknowns, "warning": v.Warnings} {
		for _, line := range lines {
			text.WriteString(kind + ": " + line + "\n")
		}
	}
	return text.String()
}

func TestVerdicts(t *testing.T) {
	folder := newFolder(t)
	commit(t, folder, 1)
	tasks := func(component string, n int) Flags { return Flags{Parallelism: map[string]int{component: n}} }
	noRates := []string{"spout rates", "spout quotes", "from rates", "from quotes"}
	for _, c := range []struct {
		edits        []string
		flags        Flags
		want, unwant string
	}{
		{want: `unknown: whether the Go code of rates still makes a connector that can read its "file positions"`, unwant: "change:"},
		{want: "unknown: whether the tuples of Job that worker holds are still timed", unwant: "sums holds"},
		{want: "unknown: whether the shared files", unwant: "event time"},
		{edits: []string{"total int8", "total long"}, want: "change: state total of sums, at total: int8 becomes int64"},
		{edits: []string{"total int8", "total string"}, want: "refusal: state total of sums"},
		{edits: []string{"total int8", "total string"}, flags: Flags{DropState: []string{"sums.total"}}, want: "is dropped", unwant: "shared files"},
		{flags: Flags{DropState: []string{"sums.totl"}}, want: "warning: -drop-state sums.totl has no effect"},

		{edits: noRates, want: "refusal: it has state file positions of rates"},
		{edits: noRates, flags: Flags{DropState: []string{"rates"}}, want: "change: state file positions of rates is dropped", unwant: "connector"},
		{edits: []string{"spout rates", "spout quotes was rates", "from rates", "from quotes"}, want: "unknown: whether the Go code of quotes still makes"},
		{flags: Flags{DropState: []string{"rates.file positions"}}, want: "if it does not, -drop-state drops", unwant: "no effect"},

		{edits: []string{"out Copy", "out Copy; watermark lag 1m"}, want: "refusal: bolt relay could now emit tuples behind the watermark that is stored for sums"},
		{edits: []string{"out Copy", "out Copy; watermark lag 1m", "bolt sums", "bolt totals was sums"}, want: "stored for totals"},
		{edits: []string{"out Copy", "out Copy; watermark lag 1m"}, flags: Flags{DropState: []string{"sums.watermark"}}, want: "change: the watermark of sums goes back", unwant: "no effect"},
		{flags: Flags{DropState: []string{"worker.Job"}}, want: "-drop-state drops those that are now behind", unwant: "no effect"},
		{edits: []string{"lag 1s", "lag 1h"}, want: "unknown:"},

		{flags: tasks("sums", 5), want: "unknown:"},
		{flags: tasks("prices", 5), want: "unknown:"},
		{flags: tasks("till", 2), want: "refusal: state position of till: it is not keyed, so the parallelism of till must stay 1, and is now 2", unwant: "warning"},
		{edits: []string{"out Sale, Job", "parallelism 2; out Sale, Job"}, flags: tasks("till", 1), want: "unknown:"},
		{edits: []string{"out Sale, Job", "parallelism 2; out Sale, Job"}, want: "warning: if the job is started with -parallelism till=1"},
		{flags: tasks("worker", 2), want: "refusal: input Job of worker holds 1 tuple"},
		{flags: tasks("sum", 2), want: `error: parallelism of "sum": no such component; there are prices, rates,`},
		{flags: tasks("sums", 0), want: "error: parallelism of sums: 0 is not between 1 and 4096"},
		{flags: tasks("tidy", 2), want: "error: parallelism of tidy: it is fused to rates"},
		{flags: tasks("rates", 2), want: "error: parallelism of rates: it must be 1, and not 2, because bolt prices has broadcast state"},
	} {
		got := outcome(Check(t.Context(), folder, edited(t, c.edits...), c.flags))
		isRefused := strings.Contains(got, "refusal:")
		if !strings.Contains(got, c.want) || c.unwant != "" && strings.Contains(got, c.unwant) || isRefused && strings.Contains(got, "unknown:") {
			t.Errorf("with %q and %+v, want %q and not %q in:\n%s", c.edits, c.flags, c.want, c.unwant, got)
		}
	}
}

func TestLostSharedFileMattersUnlessItsStateIsDropped(t *testing.T) {
	folder := newFolder(t)
	path := commit(t, folder, 1)
	wantDamage := func(how string) {
		t.Helper()
		_, err := Check(t.Context(), folder, edited(t), Flags{})
		if want := filepath.Base(path) + `" is ` + how; !errors.Is(err, checkpoint.ErrDamaged) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	must(t, os.Truncate(path, 3))
	wantDamage("damaged: it has 3 bytes instead of 4")
	must(t, os.Remove(path))
	wantDamage("missing")

	v, err := Check(t.Context(), folder, edited(t, "; state total int8 keyed", ""), Flags{DropState: []string{"sums.total"}})
	if err != nil || v.Refusals != nil {
		t.Error(outcome(v, err))
	}
}

func TestLostSharedFileSendsOnlyAFolderBack(t *testing.T) {
	folder := newFolder(t)
	commit(t, folder, 1)
	must(t, os.Remove(commit(t, folder, 2)))
	for overNATS, want := range map[bool]string{
		false: "warning: checkpoint 2 is damaged, so a start would go back to 1",
		true:  "error: cannot start from checkpoint 2 in ",
	} {
		if got := outcome(Check(t.Context(), folder, edited(t), Flags{OverNATS: overNATS})); !strings.Contains(got, want) {
			t.Errorf("want %q in:\n%s", want, got)
		}
	}
}

// A busyFolder has a job that takes a step before each read of a kind.
type busyFolder struct {
	*checkpoint.Folder
	before string
	step   func()
}

func (f busyFolder) reading(kind string) {
	if kind == f.before {
		f.step()
	}
}

func (f busyFolder) Manifest(ctx context.Context, id uint64) ([]byte, error) {
	f.reading("manifest")
	return f.Folder.Manifest(ctx, id)
}

func (f busyFolder) Part(ctx context.Context, id uint64, name string) ([]byte, error) {
	f.reading("part")
	return f.Folder.Part(ctx, id, name)
}

func (f busyFolder) FileSize(ctx context.Context, name string) (int64, error) {
	f.reading("file")
	return f.Folder.FileSize(ctx, name)
}

func TestPruningIsNotDamage(t *testing.T) {
	for _, before := range []string{"manifest", "part", "file"} {
		folder, id := newFolder(t), uint64(1)
		commit(t, folder, id)
		v, err := Check(t.Context(), busyFolder{folder, before, func() {
			if id < 3 {
				id++
				commit(t, folder, id)
				must(t, checkpoint.Prune(t.Context(), folder, id, 0))
			}
		}}, edited(t), Flags{})
		if err != nil || v.Warnings != nil || !strings.HasPrefix(v.From, "checkpoint 3 ") {
			t.Errorf("pruned before each %s: got %+v, %v", before, v, err)
		}
	}
}
