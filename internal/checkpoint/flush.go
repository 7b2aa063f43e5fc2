package checkpoint

import (
	"cmp"
	"context"
	"fmt"
	"slices"
)

// A flush turns sections of one share into shared files, off the task's goroutine.
type flush struct {
	checkpoint uint64
	// replaces says that no earlier file counts for the share any more. Such a flush writes nothing.
	replaces bool

	done  chan struct{}
	files []File
	err   error
}

// The bounds of a stream's room, in sections. The guess at what is to come is far too high if a huge entry comes first.
const minRoom, maxRoom = 4 << 20 / sectionBytes, 256 << 20 / sectionBytes

// startFlush hands over the loose and the fresh sections, and opens the stream for any more.
// That has room for a quarter of them, and a task that is further ahead of the store waits.
func (j *Journal) startFlush(expectedBytes int) {
	f := &flush{checkpoint: j.checkpoint, done: make(chan struct{})}
	stream := make(chan Section, len(j.fresh)+min(max(expectedBytes/4/sectionBytes, minRoom), maxRoom))
	for _, s := range j.fresh {
		stream <- s
	}
	ctx, loose := j.to.Context, j.loose
	w := newFileWriter(j.to.Store, j.checkpoint, j.share.Layout, j.share.span(), expectedBytes, j.entries*j.entryBytes)
	j.flushes, j.hasFiles, j.stream = append(j.flushes, f), true, stream
	j.loose, j.repeated, j.fresh, j.freshBytes = nil, 0, nil, 0
	j.to.Go(func() {
		defer close(f.done)
		add := func(s Section) {
			if f.err == nil && s.Count > 0 {
				f.err = w.add(ctx, s)
			}
		}
		for _, s := range loose {
			add(s)
		}
		for s := range stream {
			add(s)
			recycle(s)
		}
		if f.err == nil {
			f.files, f.err = w.finish(ctx)
		}
	})
}

// maxFileWrites is how many shared files the tasks of one worker store at once.
const maxFileWrites = 8

// InTurns returns a store for all journals of a worker, or nil for nil. Thousands of tasks
// may flush at one barrier, which would take a thread each, or swamp a server.
func InTurns(s Store) Store {
	if s == nil {
		return nil
	}
	return turnTaker{s, make(chan struct{}, maxFileWrites)}
}

type turnTaker struct {
	Store
	writing chan struct{}
}

func (s turnTaker) PutFile(ctx context.Context, id uint64, data []byte) (string, error) {
	s.writing <- struct{}{} // the others return soon once ctx has ended
	defer func() { <-s.writing }()
	return s.Store.PutFile(ctx, id, data)
}

// Saved is a share as one checkpoint has it.
type Saved struct {
	// Sections go into the worker's part.
	Sections []Section

	share   Share
	entries int
	flushes []*flush
}

// An Update says what some tasks have done to the shared files of a state since the latest complete checkpoint.
type Update struct {
	StateID
	// Entries is the number of live ones that the tasks have.
	Entries int
	// Replaced has the hashes for which no earlier file counts any more.
	Replaced Ranges `json:",omitempty"`
	Files    []File `json:",omitempty"`
}

// AwaitFiles returns once the shares' files are stored, with an update for each state. It is given
// the latest complete checkpoint, of which a task may not have heard when the next barrier reached it.
func AwaitFiles(shares []Saved, complete uint64) (updates []Update, err error) {
	shares = slices.DeleteFunc(shares, func(s Saved) bool { return s.share.Key == nil })
	slices.SortFunc(shares, func(a, b Saved) int {
		return cmp.Or(a.share.compare(b.share.StateID), cmp.Compare(a.share.Task, b.share.Task))
	})
	for _, s := range shares {
		if len(updates) == 0 || updates[len(updates)-1].StateID != s.share.StateID {
			updates = append(updates, Update{StateID: s.share.StateID})
		}
		u := &updates[len(updates)-1]
		u.Entries += s.entries
		for _, f := range s.flushes {
			if f.checkpoint <= complete {
				continue
			}
			if f.replaces {
				u.Replaced = u.Replaced.With(s.share.span())
			} else if <-f.done; f.err != nil {
				return nil, fmt.Errorf("state %s of %s: %w", u.State, u.Component, f.err)
			}
			u.Files = append(u.Files, f.files...)
		}
	}
	return updates, nil
}

func (id StateID) compare(other StateID) int {
	return cmp.Or(cmp.Compare(id.Component, other.Component), cmp.Compare(id.State, other.State))
}
