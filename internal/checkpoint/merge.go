package checkpoint

import (
	"cmp"
	"context"
	"fmt"
	"slices"
)

// The bounds that keep a store within twice the size of its state. A piece is merged once it takes 4/3
// of its live entries. One merge writes about a quarter of the state, and what it replaces stays
// until the checkpoint after next, by when a second may have run: 4/3 + 1/4 + 1/4 is under 2.
const (
	dueWaste   = 1.0 / 4
	mergeShare = 1.0 / 5 // after which a merge takes no further piece
	// At overdueWaste, checkpoints wait for the merges.
	overdueWaste = 2.0 / 5
	// A piece may have so many files, and one more for each bytesPerFile, however little they waste.
	spareFiles, bytesPerFile = 128, 256 << 10
)

// A Merge replaces the files of some pieces of state with files of just their live entries.
type Merge struct {
	store     Store
	from      Manifest // which lists the old files
	pieces    []piece
	isOverdue bool
}

// A piece is a range of one state, within that of a task.
type piece struct {
	id     StateID
	layout Layout
	span   Range
	// Estimates.
	bytes, waste float64

	merged []File
	// overtaken has the hashes that tasks have written anew since the merge began.
	overtaken []Ranges
}

// weigh estimates a piece from its files.
func (p *piece) weigh(files []*File) {
	var count, entries, live, added float64
	var outdated, largest, addedSince float64 // since the first entry was outdated
	for _, f := range files {
		own := f.kept().widthIn(p.span)
		if own == 0 {
			continue
		}
		// What a file no longer keeps is waste, which its kept ranges share.
		share, keptShare := own/f.kept().widthIn(AllHashes), own/Ranges{f.Range}.widthIn(AllHashes)
		count, p.bytes = count+share, p.bytes+share*float64(f.Size)
		entries += share * float64(f.Added+f.Changed+f.Deleted)
		live, added = live+keptShare*float64(f.Added-f.Deleted), added+keptShare*float64(f.AddedBytes)
		if outdated += keptShare * float64(f.Changed+f.Deleted); outdated > 0 {
			largest, addedSince = max(largest, float64(f.Largest)), addedSince+keptShare*float64(f.AddedBytes)
		}
	}
	if count == 0 {
		return
	}
	// Counts miss one large value that keeps changing, and bytes miss deletions.
	p.waste = 1 - live/entries
	if p.bytes > looseBytes { // or else headers would count for too much
		p.waste = max(p.waste, 1-added/p.bytes)
	}
	// Both miss large values that come and go among many small ones, and no file says which have gone.
	// If they may have, the growth since the last merge pays for the next.
	if count > spareFiles+p.bytes/bytesPerFile || min(outdated*largest, addedSince) >= dueWaste*p.bytes {
		p.waste = max(p.waste, dueWaste)
	}
}

// pieces divides each task's files into quarters of all hashes, unless they are too small to be cut.
func (c *Catalog) pieces(layouts map[StateID]Layout) (all []piece) {
	tasks := c.schema.taskCounts()
	for _, state := range c.latest.Files {
		id, byTask := state.id(), make([][]*File, tasks[state.Component])
		for i, f := range state.Files {
			for task := taskOf(f.Range.First, len(byTask)); task <= taskOf(f.Range.Last, len(byTask)); task++ {
				byTask[task] = append(byTask[task], &state.Files[i])
			}
		}
		for task, files := range byTask {
			whole := piece{id: id, layout: layouts[id], span: TaskRange(task, len(byTask))}
			if whole.weigh(files); whole.bytes < cutBytes || !whole.layout.isHashed() {
				all = append(all, whole)
				continue
			}
			for _, span := range cut(whole.span, quarters) {
				p := piece{id: id, layout: whole.layout, span: span}
				p.weigh(files)
				all = append(all, p)
			}
		}
	}
	return all
}

// StartMerge follows Commit. It returns nil if a merge is under way, or none is due.
func (c *Catalog) StartMerge() *Merge {
	if c.merge != nil || len(c.latest.Files) == 0 {
		return nil
	}
	layouts, _ := c.schema.Resolve() // Commit has checked it
	pieces := c.pieces(layouts)
	slices.SortStableFunc(pieces, func(a, b piece) int { return cmp.Compare(b.waste, a.waste) })
	var stored, wasted, taken float64
	for _, p := range pieces {
		stored, wasted = stored+p.bytes, wasted+p.bytes*p.waste
	}
	m := &Merge{store: c.store, from: c.latest, isOverdue: wasted >= overdueWaste*stored}
	for _, p := range pieces {
		if p.waste < dueWaste || taken >= mergeShare*(stored-wasted) && taken > 0 {
			break
		}
		m.pieces, taken = append(m.pieces, p), taken+p.liveBytes()
	}
	if len(m.pieces) > 0 {
		c.merge = m
	}
	return c.merge
}

func (p *piece) liveBytes() float64 { return p.bytes * max(1-p.waste, 0) }

// IsBehind reports whether the next checkpoint should wait for the merge under way, lest the store keep growing.
func (c *Catalog) IsBehind() bool { return c.merge != nil && c.merge.isOverdue }

// Run writes the new files. It is for a goroutine of its own, and [Catalog.EndMerge] follows it.
func (m *Merge) Run(ctx context.Context) error {
	for i := range m.pieces {
		p := &m.pieces[i]
		r := replay{store: m.store, checkpoint: m.from.ID, keys: newSplitter(p.layout), wanted: Ranges{p.span}, keepsNumbers: true}
		w := newFileWriter(m.store, m.from.ID+1, p.layout, p.span, int(p.liveBytes()), int(p.liveBytes()))
		err := r.run(ctx, sourcesOf(m.from.filesOf(p.id)), func(s Section) error {
			s.Kind = Added
			return w.add(ctx, s)
		})
		if err == nil {
			p.merged, err = w.finish(ctx)
		}
		if err != nil {
			return fmt.Errorf("state %s of %s: %w", p.id.State, p.id.Component, err)
		}
	}
	return nil
}

// overtake may run beside Run, which does not use what it changes.
func (m *Merge) overtake(u Update) {
	for i := 0; m != nil && i < len(m.pieces); i++ {
		if p := &m.pieces[i]; p.id == u.StateID {
			p.overtaken = append(p.overtaken, u.Replaced)
		}
	}
}

// EndMerge has the next checkpoint list the new files, if the merge has succeeded.
func (c *Catalog) EndMerge(succeeded bool) {
	m := c.merge
	if c.merge, c.sweeps = nil, keptCheckpoints; !succeeded {
		return
	}
	old := namesIn(m.from)
	for _, p := range m.pieces {
		files := p.merged
		for _, replaced := range p.overtaken {
			files = withoutRanges(files, replaced)
		}
		// The new files are older than any that have come since.
		for _, f := range c.files[p.id] {
			if old[f.Name] {
				files = append(files, withoutRanges([]File{f}, Ranges{p.span})...)
			} else {
				files = append(files, f)
			}
		}
		c.files[p.id] = files
	}
}
