package file_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/topoc-dev/topoc/runtime/connect"
	"github.com/topoc-dev/topoc/runtime/connect/file"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/till"
	"github.com/topoc-dev/topoc/runtime/topo"
)

const salesCSV = `id,placed_at,rev,total,coupon,discount,note,lines,refunds,shares,digest,corner,extra,schema,margin
a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11,2026-03-01T12:00:00Z,7,-12345678901234567890.123456789,00000000-0000-4000-8000-000000000002,0.1,'=gift,` +
	`"[{""sku"":""tea"",""UnitPrice"":""1.05""}]","[""0.3"",""-2""]","{""00000000-0000-4000-8000-000000000002"":1}",Af8=,"[3,-4]",[1],` +
	`"{""name"":""outer"",""nested_type"":[{""name"":""inner""}]}",9
00000000-0000-4000-8000-000000000002,2026-03-01T12:00:00Z,0,0,,,,,,,AAA=,"[0,0]",{},,0
`

func salesJSON(t *testing.T) string {
	var text strings.Builder
	for _, sale := range till.Samples() {
		succeeds(t, json.NewEncoder(&text).Encode(struct {
			till.Sale
			Done bool `json:",omitempty"` // hides the channel, which it cannot write
		}{Sale: sale}))
	}
	return text.String()
}

func TestAGoStructIsWrittenAndReadBack(t *testing.T) {
	type sale = till.Sale
	for name, c := range map[string]struct {
		sink   func(*topo.Task, string, ...file.SinkOption) (*file.Sink[sale], error)
		format file.Format[sale]
		spout  func(*topo.Task, *topo.Emitter[sale], []string, ...file.Option) (topo.Spout, error)
		text   string
		want   []sale
	}{
		"CSV":        {file.NewCSVSink[sale], file.CSVFormat[sale](), file.CSV[sale], salesCSV, till.Samples()},
		"JSON Lines": {file.NewJSONLinesSink[sale], file.JSONLinesFormat[sale](), file.JSONLines[sale], salesJSON(t), till.AfterJSON()},
	} {
		root := t.TempDir()
		succeeds(t, till.Write(t.Context(), func(t *topo.Task) (till.Sink, error) { return c.sink(t, filepath.Join(root, "sales")) }))
		succeeds(t, till.Write(t.Context(), func(t *topo.Task) (till.Sink, error) { return file.NewPartitionedSink(t, root, c.format, nil) }))
		parts, _ := filepath.Glob(filepath.Join(root, "*"+c.format.Extension()))
		if len(parts) != 1 {
			t.Fatalf("%s: the partitioned files are %q", name, parts)
		}
		for _, path := range append(parts, filepath.Join(root, "sales")) {
			if text, err := os.ReadFile(path); string(text) != c.text {
				t.Errorf("%s has\n%s%v\nwant\n%s", path, text, err, c.text)
			}
			got, err := till.Read(t.Context(), func(t *till.SalesTask) (topo.Spout, error) { return c.spout(t.Task, t.Out.Sale, []string{path}) })
			if diff := till.Diff(c.want, got); diff != "" || err != nil {
				t.Errorf("%s: %v\n%s", path, err, diff)
			}
		}
	}
}

func TestAStructThatIsNoStreamKeepsItsGoNames(t *testing.T) {
	type report struct{ HomeTown string }
	path := filepath.Join(t.TempDir(), "report.csv")
	succeeds(t, till.Write(t.Context(), func(task *topo.Task) (till.Sink, error) {
		if connect.IsStream[report](task) || !connect.IsStream[till.Sale](task) {
			t.Error("IsStream is wrong")
		}
		if _, err := file.NewCSVSink[report](task, path); err != nil {
			return nil, err
		}
		return file.NewCSVSink[till.Sale](task, path+".2")
	}))
	if text, err := os.ReadFile(path); string(text) != "HomeTown\n" {
		t.Errorf("got %q, %v", text, err)
	}
}
