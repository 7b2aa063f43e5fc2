//go:build unix

package pipeline

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/parquet-go/parquet-go"

	"github.com/topoc-dev/topoc/internal/testservers/natstest"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/child"
)

// A webhook is at least once, so it suffers no fault here.
func takeRequests(t *testing.T) {
	j := newJob(t, clustered)
	var in inputServers
	for range j.slots {
		in = append(in, natstest.FreeAddr(t))
		j.addWorker("-in-requests=" + in[len(in)-1])
	}
	j.feed = startFeed(t, in)
	for range 4 {
		j.awaitFlow()
	}
	j.finish()
}

// inputServers are the workers' addresses.
type inputServers []string

func (in inputServers) splits() int { return len(in) }

func (in inputServers) add(payments []Payment) error {
	for i, addr := range in {
		body, err := json.Marshal(payments[i*len(payments)/len(in) : (i+1)*len(payments)/len(in)])
		if err != nil {
			return err
		}
		// A worker refuses requests until it has its tasks.
		if !child.Poll(func() bool { err = post(addr, body); return err == nil }, func() bool { return false }) {
			return err
		}
	}
	return nil
}

func post(addr string, body []byte) error {
	client := http.Client{Timeout: child.HangLimit}
	response, err := client.Post("http://"+addr, "application/json", bytes.NewReader(body))
	if err != nil {
		return err
	}
	if err := response.Body.Close(); err != nil || response.StatusCode == http.StatusOK {
		return err
	}
	return fmt.Errorf("%s answers %s", addr, response.Status)
}

func followTable(t *testing.T) {
	j := newJob(t, clustered)
	_, err := j.pool.Exec(t.Context(), "CREATE TABLE incoming (LIKE payments, PRIMARY KEY (id))")
	j.Must(err)
	j.flags = append(j.flags, "-in-table=incoming")
	j.feed = startFeed(t, inputTable{j.pool})
	j.fillSlots()
	j.awaitFlow()
	j.suffer(kill, beforeCommit)
	j.finish()
}

type inputTable struct{ pool *pgxpool.Pool }

func (inputTable) splits() int { return 1 }

func (in inputTable) add(payments []Payment) error {
	rows := pgx.CopyFromSlice(len(payments), func(i int) ([]any, error) {
		p := payments[i]
		return []any{p.ID, p.Account, p.Cents, p.At}, nil
	})
	_, err := in.pool.CopyFrom(context.Background(), pgx.Identifier{"incoming"}, []string{"id", "account", "cents", "at"}, rows)
	return err
}

// The files end, so the job closes every window and exits.
func readFiles(t *testing.T) {
	j, in := newJob(t, clustered), inputFolder(t.TempDir())
	j.flags = append(j.flags, "-in-folder="+string(in))
	j.feed = startFeed(t, in)
	j.Await("several files", func() bool { return len(j.feed.added()) > 40 })
	j.feed.stop()
	j.fillSlots()
	for _, w := range j.workers {
		j.Locked(func() { w.MayExit = true })
	}
	for _, w := range j.workers {
		if code := w.ExitCode(); code != 0 {
			t.Fatalf("%s exited with %d", w.Name(), code)
		}
	}
	j.awaitEndOfTopic()
	j.Must(j.audit.missing(j.feed.added(), j.feed.now.Add(time.Hour)))
}

// An inputFolder gets a Parquet file for each batch.
type inputFolder string

func (inputFolder) splits() int { return 1 }

func (in inputFolder) add(payments []Payment) error {
	var rows []parquetPayment
	for _, p := range payments {
		rows = append(rows, parquetPayment(p))
	}
	return parquet.WriteFile(filepath.Join(string(in), fmt.Sprint(payments[0].ID, ".parquet")), rows)
}
