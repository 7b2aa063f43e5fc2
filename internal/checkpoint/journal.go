package checkpoint

import (
	"context"
	"fmt"
	"slices"
	"sync"
)

const (
	// sectionBytes is about the size of the pieces in which state leaves a task.
	sectionBytes = 64 << 10
	// Changes ride in the worker's part, again at each checkpoint, until they have looseBytes, or
	// repeating them has cost repeatedBytes. Then they are worth a file, and its syncs.
	looseBytes, repeatedBytes = 128 << 10, 32 << 10
)

var sectionBuffers = sync.Pool{New: func() any { return new([2 * sectionBytes]byte) }}

// A Share is one task's share of a state.
type Share struct {
	StateID
	Layout
	Task, Tasks int
}

func (s Share) span() Range { return TaskRange(s.Task, s.Tasks) }

// A Journal takes what has become of a [Share] since it was last saved. It belongs to the task's goroutine.
//
// Invariants:
//
//  1. The share, as it was last saved, is: the files of the latest complete checkpoint, then those
//     of each flush in turn, then the loose sections.
//  2. A flush is forgotten only once a checkpoint that had it is complete. So an abandoned
//     checkpoint loses nothing, and a share may forget its changes as soon as it has written them.
//  3. What End returns is never changed, since another goroutine stores it.
type Journal struct {
	share Share
	to    Destination

	continues  bool // there is something saved to build on
	hasFiles   bool // some file may hold keys of the share
	flushes    []*flush
	loose      []Section
	repeated   int // bytes
	entryBytes int // on average, in the latest section
	entries    int // or -1, after a restore

	// The Save under way.
	checkpoint uint64
	expected   int // entries
	balance    int // additions less deletions
	open       [Deleted - Added + 1]Section
	fresh      []Section // in pooled buffers
	freshBytes int
	stream     chan<- Section // once the sections are too many to gather
}

// A Destination is where journals put what is too large for a part. With no Store, nothing is.
type Destination struct {
	Store   Store
	Context context.Context
	// Go runs a function on a goroutine of its own.
	Go func(func())
}

// NewJournal returns a journal that asks for all entries first, unless it continues a saved state.
func NewJournal(share Share, to Destination, continues bool) *Journal {
	return &Journal{share: share, to: to, continues: continues, hasFiles: continues, entries: -1}
}

// Rewrite has the next Save write all entries.
func (j *Journal) Rewrite() { j.continues = false }

// Start comes before a share's Save. It is given that checkpoint, and the latest that the task knows to be complete.
func (j *Journal) Start(checkpoint, complete uint64) {
	j.checkpoint = checkpoint
	for len(j.flushes) > 0 && j.flushes[0].checkpoint <= complete {
		j.hasFiles, j.flushes = !j.flushes[0].replaces || len(j.flushes) > 1, j.flushes[1:]
	}
}

// PutValue is all that the Save of a state without keys calls.
func (j *Journal) PutValue(data []byte) {
	j.loose = []Section{{Kind: Value, Component: j.share.Component, State: j.share.StateID.State, Task: j.share.Task, Data: data}}
}

// Begin is given the number of entries now, and of the saved ones that have changed or gone.
// If it returns true, every entry is to be written as [Added], and nothing else.
func (j *Journal) Begin(entries, outdated int) (all bool) {
	// With a third outdated, a merge would be due at once.
	if all = !j.continues || 3*outdated >= entries; all {
		j.continues, j.flushes, j.loose, j.repeated, j.entries = true, nil, nil, 0, 0
		if j.hasFiles {
			j.flushes = []*flush{{checkpoint: j.checkpoint, replaces: true}}
		}
	}
	j.balance, j.expected = j.entries, entries
	if j.entries = entries; !all {
		j.expected = outdated + max(entries-j.balance, 0)
	}
	return all
}

// Buffer returns the data to append one entry to. Deletions come before all others.
func (j *Journal) Buffer(kind SectionKind) []byte {
	s := &j.open[kind-Added]
	if s.Data == nil {
		j.endSection(Deleted)
		s.Data = sectionBuffers.Get().(*[2 * sectionBytes]byte)[:0]
	}
	return s.Data
}

// Put takes back what Buffer returned, with one more entry.
func (j *Journal) Put(kind SectionKind, data []byte) {
	s := &j.open[kind-Added]
	if s.Data, s.Count = data, s.Count+1; len(data) >= sectionBytes {
		j.endSection(kind)
	}
}

func (j *Journal) endSection(kind SectionKind) {
	s := j.open[kind-Added]
	if j.open[kind-Added] = (Section{}); s.Count == 0 {
		return
	}
	s.Kind, s.Component, s.State, s.Task = kind, j.share.Component, j.share.StateID.State, j.share.Task
	j.entryBytes = len(s.Data) / s.Count
	if j.balance >= 0 {
		j.balance += s.gain()
	}
	if j.stream != nil {
		for range len(s.Data)/sectionBytes - 1 {
			j.stream <- Section{} // a large entry takes the room of many
		}
		j.stream <- s
		return
	}
	j.fresh, j.freshBytes = append(j.fresh, s), j.freshBytes+len(s.Data)
	if j.freshBytes >= cutBytes && j.to.Store != nil {
		j.startFlush(max(j.freshBytes, j.entryBytes*j.expected))
	}
}

// gain returns by how much a section raises the number of entries.
func (s Section) gain() int {
	switch s.Kind {
	case Keyed, Added:
		return s.Count
	case Deleted:
		return -s.Count
	}
	return 0
}

func recycle(s Section) {
	if cap(s.Data) == 2*sectionBytes {
		sectionBuffers.Put((*[2 * sectionBytes]byte)(s.Data[:cap(s.Data)]))
	}
}

// End follows a share's Save, even one that has failed.
func (j *Journal) End() (Saved, error) {
	if j.share.Key == nil {
		value := j.loose
		j.loose = nil
		return Saved{Sections: value}, nil
	}
	for _, kind := range []SectionKind{Deleted, Added, Changed} {
		j.endSection(kind)
	}
	looseSize := 0
	for _, s := range j.loose {
		looseSize += len(s.Data)
	}
	j.repeated += looseSize
	if size := looseSize + j.freshBytes; j.stream == nil && j.to.Store != nil && (size >= looseBytes || j.repeated > repeatedBytes) {
		j.startFlush(size)
	}
	if j.stream != nil {
		close(j.stream)
	}
	for _, s := range j.fresh {
		j.loose = append(j.loose, s)
		j.loose[len(j.loose)-1].Data = slices.Clone(s.Data)
		recycle(s)
	}
	j.stream, j.fresh, j.freshBytes = nil, nil, 0
	if j.balance >= 0 && j.balance != j.entries {
		return Saved{}, fmt.Errorf("it has %d entries, and what is saved of it has %d", j.entries, j.balance)
	}
	return Saved{Sections: slices.Clip(j.loose), share: j.share, entries: j.entries, flushes: slices.Clip(j.flushes)}, nil
}
