package crash

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/internal/checkpoint/inspect"
)

// An outcome has a line for each row of output and each entry of state, sorted.
type outcome []string

// computed works the outcome out in one loop.
func computed() (o outcome) {
	var collected int64
	balances := map[string]Balance{}
	for id := range int64(allOrders) {
		account, tax := accountOf(id), taxOn(priceOf(id))
		amount := priceOf(id) + tax + shippingOf(id)
		collected += tax
		balances[account] = Balance{Entries: balances[account].Entries + 1, Amount: balances[account].Amount + amount}
		o = append(o, fmt.Sprintf(`%s: {"id":%d,"account":%q,"amount":%d}`, entriesFile, id, account, amount))
	}
	for account, b := range balances {
		o = append(o,
			fmt.Sprintf("%s: %s,%d,%d", balancesFile, account, b.Entries, b.Amount),
			fmt.Sprintf(`accounts.balance[%q]: {"account":%[1]q,"entries":%d,"amount":%d}`, account, b.Entries, b.Amount))
	}
	o = append(o,
		balancesFile+": account,entries,amount",
		fmt.Sprint("backlog.position[0]: ", backlogOrders),
		fmt.Sprint("orders.position[0]: ", ordersPerTask),
		fmt.Sprint("orders.position[1]: ", ordersPerTask),
		fmt.Sprint("tax.collected[0]: ", collected))
	slices.Sort(o)
	return o
}

// outcome reads what the job has left in its files and its last checkpoint.
func (j *job) outcome() outcome {
	o := j.state()
	for _, name := range outputFiles {
		for row := range strings.Lines(j.read(name)) {
			o = append(o, name+": "+strings.TrimRight(row, "\r\n"))
		}
	}
	slices.Sort(o)
	return o
}

func (j *job) state() (o outcome) {
	folder, err := checkpoint.ReadFolder(filepath.Join(j.dir, checkpointDir))
	must(j.t, err)
	var printed, compact bytes.Buffer
	must(j.t, inspect.Print(j.t.Context(), &printed, folder, 0))
	must(j.t, json.Compact(&compact, printed.Bytes()))
	var document struct {
		Components map[string]struct {
			State map[string][]struct {
				Task       int
				Key, Value json.RawMessage
			}
		}
	}
	must(j.t, json.Unmarshal(compact.Bytes(), &document))
	for component, c := range document.Components {
		for state, entries := range c.State {
			for _, e := range entries {
				if e.Key == nil {
					e.Key = fmt.Append(nil, e.Task)
				}
				o = append(o, fmt.Sprintf("%s.%s[%s]: %s", component, state, e.Key, e.Value))
			}
		}
	}
	return o
}

// read returns the text of a file, which may not be there yet.
func (j *job) read(name string) string {
	data, err := os.ReadFile(filepath.Join(j.dir, name))
	if !errors.Is(err, fs.ErrNotExist) {
		must(j.t, err)
	}
	return string(data)
}

// expect fails at the first line where the job's outcome is not want.
func (j *job) expect(want outcome) {
	got := j.outcome()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			j.fatalf("got %d lines, want %d; the first difference is\n%s\nin place of\n%s", len(got), len(want), got[i], want[i])
		}
	}
	if len(got) != len(want) {
		j.fatalf("got %d lines, want %d", len(got), len(want))
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
