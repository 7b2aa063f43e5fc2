package checkpoint

import (
	"context"
	"encoding/binary"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

// A stalledStore takes no shared file until its gate is closed.
type stalledStore struct {
	Store
	gate   chan struct{}
	writes atomic.Int64
}

func (s *stalledStore) PutFile(context.Context, uint64, []byte) (string, error) {
	s.writes.Add(1)
	<-s.gate
	return "file", nil
}

// beginSave returns the journal of a single task, and a function that adds an entry of some size.
func beginSave(t *testing.T, to Destination, entries int) (j *Journal, add func(key uint64, size int)) {
	t.Helper()
	source := mustStart(t, newMemoryStore(), 1, 0, 0)
	j = NewJournal(source.journals[0].share, to, false)
	j.Begin(entries, 0)
	return j, func(key uint64, size int) {
		data := binary.AppendUvarint(binary.LittleEndian.AppendUint64(j.Buffer(Added), key), uint64(size))
		j.Put(Added, append(data, make([]byte, size)...))
	}
}

func TestAHugeFirstEntryDoesNotSizeTheStream(t *testing.T) {
	var flushes sync.WaitGroup
	j, add := beginSave(t, Destination{newMemoryStore(), t.Context(), flushes.Go}, 1_000_000)
	if add(0, cutBytes); j.stream == nil || cap(j.stream) > maxRoom+1 {
		t.Errorf("the stream has room for %d sections", cap(j.stream))
	}
	_, err := j.End()
	wantError(t, err, "it has 1000000 entries, and what is saved of it has 1")
	flushes.Wait()
}

func TestATaskWithLargeEntriesWaitsForTheStore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const entries = 24
		var goroutines sync.WaitGroup
		var added atomic.Int64
		s := &stalledStore{gate: make(chan struct{})}
		j, add := beginSave(t, Destination{s, t.Context(), goroutines.Go}, entries)
		goroutines.Go(func() {
			for key := range uint64(entries) {
				add(key, 1<<20)
				added.Add(1)
			}
			if _, err := j.End(); err != nil {
				t.Error(err)
			}
		})
		if synctest.Wait(); added.Load() > entries/2 {
			t.Errorf("the task is %d MiB ahead of the store", added.Load())
		}
		close(s.gate)
		goroutines.Wait()
	})
}

func TestManyTasksWriteInTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const tasks = 3 * maxFileWrites
		var flushes sync.WaitGroup
		s := &stalledStore{gate: make(chan struct{})}
		to := Destination{InTurns(s), t.Context(), flushes.Go}
		for range tasks {
			j, add := beginSave(t, to, 1)
			add(0, looseBytes)
			_, err := j.End()
			must(t, err)
		}
		if synctest.Wait(); s.writes.Load() != maxFileWrites {
			t.Errorf("%d files are written at once", s.writes.Load())
		}
		close(s.gate)
		if flushes.Wait(); s.writes.Load() != tasks {
			t.Errorf("%d tasks have written %d files", tasks, s.writes.Load())
		}
	})
}
