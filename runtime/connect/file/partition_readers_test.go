//go:build unix

package file

import (
	"path/filepath"
	"testing"

	"github.com/topoc-dev/topoc/internal/testservers/pythontest"
)

func TestOurSpoutsReadPartitionedFiles(t *testing.T) {
	l := newLake(t)
	spec := partSpec{folder: byParity}.with(RollSize(6))
	l.must(l.start(spec, 1).writeUpTo(3).stop())
	r := l.start(spec.with(Gzip()), 1).writeUpTo(7).checkpoint().writeUpTo(12).snapshot()
	defer r.crash()
	for _, pattern := range []string{"**/*", "*/*/*"} {
		copied := newLake(t)
		l.must(copyJob{inputs: []string{filepath.Join(l.root, pattern)}, sink: partSpec{}.at(copied.root)}.run(t.Context()))
		l.wantEachOnce(copied.takeAway(), 7)
	}
}

func TestDuckDBAndPyarrowReadPartitionedFiles(t *testing.T) {
	l := newLake(t)
	folder := func(t numbered) string { return Partition("k", []string{"a/b=c", "100% ü:"}[t.N%2]) }
	for name, spec := range map[string]partSpec{
		"csv": {}, "csv.gz": partSpec{}.with(Gzip()), "jsonl.zst": partSpec{format: JSONLinesFormat[numbered]()}.with(Zstd()),
	} {
		job := l.otherJob()
		job.root, spec.folder = filepath.Join(l.root, name), folder
		l.must(job.start(spec, 2).writeUpTo(4).stop())
		defer job.start(spec.with(RollSize(1)), 1).writeUpTo(8).snapshot().crash() // these stay staged
	}
	got := pythontest.Run(t, `
import sys, duckdb, pyarrow.dataset
root: str = sys.argv[1]
for reader, extension in ("read_csv", "csv"), ("read_csv", "csv.gz"), ("read_json", "jsonl.zst"):
    rows = duckdb.execute(f"select k, n from {reader}(?, hive_partitioning = true) order by n", [f"{root}/{extension}/**/*.{extension}"])
    print(ascii(rows.fetchall()))
table = pyarrow.dataset.dataset(f"{root}/csv", format="csv", partitioning="hive").to_table().sort_by("n")
print(ascii([(row["k"], row["n"]) for row in table.to_pylist()]))
`, l.root)
	const rows = `[('a/b=c', 0), ('100% \xfc:', 1), ('a/b=c', 2), ('100% \xfc:', 3)]` + "\n"
	if got != rows+rows+rows+rows {
		t.Errorf("read\n%swant four times\n%s", got, rows)
	}
}
