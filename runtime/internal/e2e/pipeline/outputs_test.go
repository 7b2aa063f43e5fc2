//go:build unix

package pipeline

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/parquet-go/parquet-go"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topoc-dev/topoc/internal/testservers/kafkatest"
)

// This file reads what the job has published, with none of its connectors.

const schema = `
	CREATE TABLE payments (id bigint, account text, cents bigint, at timestamptz);
	CREATE TABLE totals (account text, start timestamptz, "end" timestamptz, payments bigint, cents bigint, PRIMARY KEY (account, start));
	CREATE TABLE latest (LIKE totals, PRIMARY KEY (account))`

func readTable[T any](ctx context.Context, pool *pgxpool.Pool, table string) ([]T, error) {
	rows, _ := pool.Query(ctx, "TABLE "+table) // the rows have the error too
	return pgx.CollectRows(rows, pgx.RowToStructByPos[T])
}

// An outputTopic is followed by a reader of committed records.
type outputTopic struct {
	name     string
	admin    *kadm.Client
	reader   *kgo.Client
	next     [2]int64 // by partition
	payments []Payment
}

func newOutputTopic(t *testing.T, broker *kafkatest.Broker) *outputTopic {
	out := &outputTopic{admin: broker.Admin(t)}
	out.name = broker.Topic(t, len(out.next))
	out.reader = newClient(t, broker, kgo.ConsumeTopics(out.name), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(),
		kgo.FetchMaxWait(200*time.Millisecond), kgo.MetadataMinAge(250*time.Millisecond))
	t.Cleanup(out.reader.Close)
	return out
}

// read returns all that has arrived so far. The client repeats a fetch that has failed.
func (out *outputTopic) read() ([]Payment, error) {
	for _, r := range out.reader.PollFetches(nil).Records() { //nolint:staticcheck // with nil it does not wait
		if out.next[r.Partition] = r.Offset + 1; r.Attrs.IsControl() {
			continue
		}
		var p Payment
		if err := json.Unmarshal(r.Value, &p); err != nil {
			return nil, err
		}
		out.payments = append(out.payments, p)
	}
	return out.payments, nil
}

// isReadToEnd is also false while a transaction is open, since the reader cannot pass it.
func (out *outputTopic) isReadToEnd(ctx context.Context) bool {
	ends, err := out.admin.ListEndOffsets(ctx, out.name)
	if errors.Join(err, ends.Error()) != nil {
		return false
	}
	for partition, next := range out.next {
		if end, ok := ends.Lookup(out.name, int32(partition)); !ok || next < end.Offset {
			return false
		}
	}
	return true
}

// An outputFolder has Parquet files, and remembers the rows of those that have not changed.
type outputFolder struct {
	root  string
	files map[fileVersion][]parquetPayment
}

type fileVersion struct {
	path     string
	size     int64
	modified time.Time
}

type parquetPayment struct {
	ID      int64     `parquet:"id"`
	Account string    `parquet:"account"`
	Cents   int64     `parquet:"cents"`
	At      time.Time `parquet:"at"`
}

func (out *outputFolder) read() (payments []Payment, err error) {
	paths, err := fs.Glob(os.DirFS(out.root), "minute=*/*.parquet")
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		path = filepath.Join(out.root, path)
		info, err := os.Stat(path)
		if err != nil {
			return nil, err
		}
		version := fileVersion{path, info.Size(), info.ModTime()}
		if out.files[version] == nil {
			if out.files[version], err = parquet.ReadFile[parquetPayment](path); err != nil {
				return nil, err
			}
		}
		for _, row := range out.files[version] {
			payments = append(payments, Payment(row))
		}
	}
	return payments, nil
}
