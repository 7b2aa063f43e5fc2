package file

import (
	"container/list"
	"context"
	"iter"
	"strings"
	"time"
)

// partBufferLimit is how much memory a task's open files have for rows, in all.
const partBufferLimit = 16 << 20

// An openPart is a file that has not rolled. It has no descriptor between writes, so
// there can be any number of them.
type openPart struct {
	stagedPart        // without the buffer
	buffer     []byte // what follows
	isOnDisk   bool
	folder     string
	due        time.Time
	place      *list.Element
}

// A partRoller has an open file for each folder, and decides when it ends.
type partRoller struct {
	store    *partStore
	config   rollConfig
	byFolder map[string]*openPart
	byAge    list.List // of *openPart, the oldest first
	buffered int       // the capacity of all buffers
	isEnding bool
}

func newPartRoller(store *partStore, config rollConfig) *partRoller {
	return &partRoller{store: store, config: config, byFolder: map[string]*openPart{}}
}

func (r *partRoller) add(folder string, row []byte) (err error) {
	p := r.byFolder[folder]
	if p == nil {
		if p, err = r.open(strings.Clone(folder)); err != nil { // it may be cut from a large text
			return err
		}
	}
	r.setBuffer(p, append(p.buffer, row...))
	switch {
	case p.Size+int64(len(p.buffer)) >= r.config.size:
		return r.roll(p)
	case r.buffered > partBufferLimit:
		return r.flushAll()
	case len(p.buffer) >= sinkBufferSize:
		return r.store.flush(p)
	}
	return nil
}

// open makes the folder now, so that one which cannot be fails its tuple and not a commit.
func (r *partRoller) open(folder string) (*openPart, error) {
	if err := admitFolder(r.store.disk, folder); err != nil {
		return nil, err
	}
	p := &openPart{stagedPart: r.store.newPart(folder), folder: folder, due: time.Now().Add(r.config.age)}
	r.byFolder[folder], p.place = p, r.byAge.PushBack(p)
	r.setBuffer(p, append(p.buffer, r.store.encoder.header...))
	return p, nil
}

func (r *partRoller) setBuffer(p *openPart, buffer []byte) {
	r.buffered += cap(buffer) - cap(p.buffer)
	p.buffer = buffer
}

// oldestFirst lets the caller roll the file that it is given.
func (r *partRoller) oldestFirst() iter.Seq[*openPart] {
	return func(yield func(*openPart) bool) {
		for place := r.byAge.Front(); place != nil; {
			p := place.Value.(*openPart)
			if place = place.Next(); !yield(p) {
				return
			}
		}
	}
}

func (r *partRoller) flushAll() error {
	for p := range r.oldestFirst() {
		if err := r.store.flush(p); err != nil {
			return err
		}
		r.setBuffer(p, nil)
	}
	return nil
}

func (r *partRoller) roll(p *openPart) error {
	err := r.store.finish(p)
	r.setBuffer(p, nil)
	r.byAge.Remove(p.place)
	delete(r.byFolder, p.folder)
	return err
}

func (r *partRoller) RollBy() time.Time {
	for p := range r.oldestFirst() {
		return p.due
	}
	return time.Time{}
}

func (r *partRoller) RollAll() { r.isEnding = true }

func (r *partRoller) prepare(ctx context.Context) (partBatch, error) {
	batch := partBatch{Last: r.isEnding}
	r.isEnding = false
	now, checkpointing := time.Now(), r.store.start.Checkpointing
	for p := range r.oldestFirst() {
		if !batch.Last && p.due.After(now) {
			break
		}
		// Without checkpoints, nothing would bring back the rows of a run that has failed.
		if checkpointing && ctx.Err() != nil {
			return batch, context.Cause(ctx)
		}
		if err := r.roll(p); err != nil {
			return batch, err
		}
	}
	if checkpointing {
		if err := r.flushAll(); err != nil {
			return batch, err
		}
		for p := range r.oldestFirst() {
			batch.Open = append(batch.Open, p.stagedPart)
		}
	}
	return r.store.prepare(batch)
}
