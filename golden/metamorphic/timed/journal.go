package timed

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/topoc-dev/topoc/golden/metamorphic/timed/plan"
	"github.com/topoc-dev/topoc/golden/metamorphic/workload"
)

// A journal has all that outlives a run. Once it has a file, that outlives the process too.
type journal struct {
	ledger   workload.Ledger[plan.Observations]
	memories memories
	traces   []Trace

	mu   sync.Mutex
	file *gob.Encoder
}

// An entry is one change to a journal.
type entry struct {
	Action     action
	Checkpoint uint64
	Bolt       string
	Task       int
	Memory     plan.Memory
	Observed   plan.Observations
	Trace      *Trace
}

type action int

const (
	beginRun action = iota
	stage
	commit
	endRun
)

// resume replays the file of each process before this one, and starts its own.
func (j *journal) resume(dir string) error {
	for process := 0; ; process++ {
		path := filepath.Join(dir, fmt.Sprint("journal", process))
		switch err := j.replay(path); {
		case errors.Is(err, fs.ErrNotExist):
			file, err := os.Create(path)
			j.file = gob.NewEncoder(file)
			return err
		case err != nil:
			return err
		}
	}
}

func (j *journal) replay(path string) error {
	file, err := os.Open(path)
	for decoder := gob.NewDecoder(file); err == nil; {
		var e entry
		if err = decoder.Decode(&e); err == nil {
			err = j.apply(e)
		}
	}
	// A kill may cut the last entry short, on which no complete checkpoint can depend.
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return file.Close()
	}
	return err
}

func (j *journal) record(e entry) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.file != nil {
		if err := j.file.Encode(e); err != nil {
			return err
		}
	}
	return j.apply(e)
}

func (j *journal) apply(e entry) error {
	switch e.Action {
	case beginRun:
		j.ledger.Open(len(j.traces) > 0)
	case stage:
		j.memories.save(memoryID{e.Bolt, e.Task, e.Checkpoint}, e.Memory)
		return j.ledger.Stage(e.Checkpoint, e.Observed)
	case commit:
		j.ledger.Commit(e.Checkpoint)
	case endRun:
		j.traces = append(j.traces, *e.Trace)
	}
	return nil
}
