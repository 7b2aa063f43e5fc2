package main

import (
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/topoc-dev/topoc/internal/testservers/kafkatest"
	"github.com/topoc-dev/topoc/internal/testservers/postgrestest"
	"github.com/topoc-dev/topoc/internal/testservers/pythontest"
)

// kafkaFlags name new topics, which are deleted with the test.
func kafkaFlags(t *testing.T) []string {
	if testing.Short() {
		t.Skip("it starts processes")
	}
	broker, prefix := kafkatest.Shared(t), kafkatest.Name(t)+"."
	admin := broker.Admin(t)
	t.Cleanup(func() {
		_, err := admin.DeleteTopics(context.Background(), prefix+"products", prefix+"clicks", prefix+"orders", prefix+"payments")
		must(t, err)
	})
	return []string{"-kafka", broker.Addr(), "-topics", prefix, "-fill", "-until-caught-up"}
}

func checkTable[T any](t *testing.T, url, table string, want []T) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url+"&timezone=UTC")
	must(t, err)
	defer func() { must(t, conn.Close(t.Context())) }()
	rows, _ := conn.Query(t.Context(), "SELECT to_json(r) FROM "+table+" r") // the rows have the error too
	got, err := pgx.CollectRows(rows, pgx.RowTo[T])
	must(t, err)
	checkLines(t, table, jsonLines(t, got), want)
}

// readHours prints the rows under a folder, given the column that says which hour each belongs to.
const readHours = `
import json, sys
from datetime import datetime
from pathlib import Path
import pyarrow.parquet

root, column = Path(sys.argv[1]), sys.argv[2]
rows: list[dict[str, object]] = []
for path in root.rglob("*.parquet"):
    for row in pyarrow.parquet.ParquetFile(path).read().to_pylist():
        assert path.parent == root / row[column].strftime("day=%Y-%m-%d/hour=%H"), (path, row)
        rows.append(row)
print(json.dumps(rows, default=lambda v: v.isoformat() if isinstance(v, datetime) else str(v)))
`

func checkLake[T any](t *testing.T, root, timeColumn string, want []T) {
	t.Helper()
	var got []T
	must(t, json.Unmarshal([]byte(pythontest.Run(t, readHours, root, timeColumn)), &got))
	checkLines(t, root, jsonLines(t, got), want)
}

func TestServersGetTheSameReportsAsFiles(t *testing.T) {
	args, url := kafkaFlags(t), postgrestest.Shared(t).Schema(t)
	dir, want := t.TempDir(), plainly(makeUp())
	// The second run finds the topics and the tables filled.
	for _, lake := range []string{"", "lake"} {
		must(t, command(t, dir, "main", append(args, "-postgres", url, "-parquet", lake)...).Run())
		checkReports(t, filepath.Join(dir, "shop.out"), want)
		checkTable(t, url, "revenue", want.revenue)
		checkTable(t, url, "unpaid", want.unpaid)
	}
	checkLake(t, filepath.Join(dir, "lake", "revenue"), "start", want.revenue)
	checkLake(t, filepath.Join(dir, "lake", "unpaid"), "at", want.unpaid)
}

// With checkpoints a stop closes no window, so here the watermark has to move on followed topics.
func TestFollowedTopicsCloseAllButTheLastWindow(t *testing.T) {
	dir := t.TempDir()
	must(t, command(t, dir, "main", append(kafkaFlags(t), "-checkpoint-dir", "state")...).Run())
	isOpen := func(r Ranking) bool { return r.End.After(opening.Add(6 * time.Hour)) }
	checkFile(t, filepath.Join(dir, "shop.out", "ranking.jsonl"), slices.DeleteFunc(plainly(makeUp()).ranking, isOpen))
}
