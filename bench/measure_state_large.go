package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/topoc-dev/topoc/bench/workload/state"
	"github.com/topoc-dev/topoc/runtime/cluster"
	"github.com/topoc-dev/topoc/runtime/topo"
)

const measuredCheckpoints, restoringWorkers = 100, 8

// bankFigures are those of one run of a [state.Bank], in a process of its own.
type bankFigures struct {
	Written, SavingPause, AnyPause, Memory, Folder, HeapLeft float64
}

const figuresFile = "figures.json"

var bankChild = newChildJob("bank", func(args childArgs) (float64, error) {
	var f bankFigures
	var written, peak float64
	var heap [state.Closed + 1]float64
	var errs []error
	keep := func(figure float64, err error) float64 {
		errs = append(errs, err)
		return figure
	}
	dir, size := filepath.Join(args.Dir, "checkpoints"), float64(args.N*state.AccountBytes)
	pauses, err := state.Bank{Accounts: args.N, Checkpoints: args.Width, Closes: true, Reached: func(phase state.Phase) {
		switch phase {
		case state.Changing:
			written = keep(writtenBytes())
			return // a collection now would flatter the peak
		case state.Closing:
			f.Written = 100 * (keep(writtenBytes()) - written) / float64(args.Width) / size
			peak, f.Folder = keep(peakMemory(os.Getpid())), folderBytes(dir)/size
		}
		heap[phase] = liveHeap()
	}}.Run(dir, args.Interval)
	f.SavingPause, f.AnyPause = milliseconds(pauses.Saving), milliseconds(pauses.Any)
	f.Memory, f.HeapLeft = peak/heap[state.Closing], heap[state.Closed]/heap[state.Closing]
	encoded, encodeErr := json.Marshal(f)
	return 0, errors.Join(append(errs, err, encodeErr, os.RemoveAll(dir), os.WriteFile(filepath.Join(args.Dir, figuresFile), encoded, 0o666))...)
})

// liveHeap returns MiB. The second collection empties the pools.
func liveHeap() float64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&m)
	return float64(m.HeapAlloc) / (1 << 20)
}

// folderBytes passes over the files that a running job removes meanwhile.
func folderBytes(dir string) (bytes float64) {
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			bytes += float64(info.Size())
		}
		return nil
	})
	return bytes
}

func largeState(millions int64) func(*env) (table, error) {
	return func(e *env) (table, error) {
		args := childArgs{
			Dir: e.scratch, N: millions * sized[int64](e, 1_000_000, 1000),
			Width: sized(e, measuredCheckpoints, 3), Interval: sized(e, 100*time.Millisecond, time.Millisecond),
		}
		t := table{
			about: fmt.Sprintf("One task with %d keys of 16 bytes and values of 32, of which a random thousandth change between checkpoints. It is measured over %d of "+
				"those, %v apart, once all keys are saved, and has tuples waiting throughout. The peak memory is that of the process since its start.", args.N, args.Width, args.Interval),
			unit: "as named", slow: true,
		}
		var f bankFigures
		run := bankChild.contender("", goal{}, args).run
		for i, row := range []struct {
			name   string
			figure *float64
			reach  goal
		}{
			{"written by a checkpoint, % of the state", &f.Written, atMost(2)},
			{"longest pause for saving, ms", &f.SavingPause, atMost(10)},
			{"longest gap between two tuples, ms", &f.AnyPause, goal{}},
			{"peak memory / live heap", &f.Memory, atMost(1.6)},
			{"folder / state", &f.Folder, atMost(2)},
			{"heap after deleting 99.9% of the keys / before", &f.HeapLeft, atMost(0.1)},
		} {
			t.contenders = append(t.contenders, contender{name: row.name, reach: row.reach, run: func() (float64, error) {
				if i > 0 { // one run gives them all
					_, err := peakMemory(os.Getpid())
					return *row.figure, err
				}
				if _, err := run(); err != nil {
					return 0, err
				}
				encoded, err := os.ReadFile(filepath.Join(e.scratch, figuresFile))
				err = errors.Join(err, json.Unmarshal(encoded, &f))
				return *row.figure, err
			}})
		}
		loaded, err := loadedByAWorker(e, args)
		t.contenders = append(t.contenders, loaded)
		return t, err
	}
}

var restoringChild = newWorkerJob("restore accounts", func(nc *nats.Conn, args childArgs) error {
	options := []topo.Option{
		cluster.Connection(nc, cluster.Job{Name: args.Name, Workers: restoringWorkers}), topo.Parallelism("book", restoringWorkers), topo.Checkpoints(args.Dir, time.Hour),
	}
	return state.RestoreAccounts(func(accounts int) { message{Restored: accounts, Received: nc.Stats().InBytes}.tell() }, options...)
})

// loadedByAWorker restores one task's state into 8 workers, the hardest case for their ranges.
func loadedByAWorker(e *env, args childArgs) (contender, error) {
	b, err := e.startBroker()
	if err != nil {
		return contender{}, err
	}
	args.Dir = filepath.Join(e.scratch, "saved")
	name := b.newCrew(args).args.Name
	restore := func() (float64, error) {
		c := b.newCrew(args)
		c.args.Name = name
		defer c.dismiss()
		if err := c.start(slices.Repeat([]childJob{restoringChild}, restoringWorkers)...); err != nil {
			return 0, err
		}
		var heard, accounts int
		var most uint64
		err := c.await(0, func(m message) bool {
			heard, accounts, most = heard+1, accounts+m.Restored, max(most, m.Received)
			return heard == restoringWorkers
		})
		if err == nil && int64(accounts) != args.N {
			err = fmt.Errorf("restored %d keys, want %d", accounts, args.N)
		} else if err == nil {
			c.readers.Wait() // so that they give up their leases
		}
		return float64(most) / float64(args.N*state.AccountBytes), err
	}
	return contender{name: "most that one of 8 workers gets from NATS at a restore / state", reach: sized(e, atMost(0.25), goal{}), run: restore, warmUp: func() error {
		if _, err := (state.Bank{Accounts: args.N, Checkpoints: args.Width, Reached: func(state.Phase) {}}).Run(args.Dir, args.Interval); err != nil {
			return err
		}
		_, err := restore() // which copies the folder to NATS
		return err
	}}, nil
}
