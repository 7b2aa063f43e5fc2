package file

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/topoc-dev/topoc/runtime/connect/file/internal/text"
	"github.com/topoc-dev/topoc/runtime/topo"
)

const (
	// scanInterval is the time between two looks at the folders.
	scanInterval = 250 * time.Millisecond
	// settleTime is how long a file must rest before its writer is taken to be done.
	settleTime = 5 * time.Second
	// stepsPerTurn keeps a busy file from starving the others.
	stepsPerTurn = 4096
)

// A follower is the spout that reads its inputs as they grow.
type follower struct {
	*reading
	patterns []pattern
	share    share

	tails    []*tail
	turn     int // the tail being read
	steps    int // in this turn
	arrivals map[string]arrival
	lastScan time.Time
}

// A tail is a followed input. It stays with its file when that is rotated.
type tail struct {
	*input
	lastRead time.Time
	nameless bool // it is open, but has been deleted or moved out of sight
}

func newFollower(r *reading, patterns []pattern, s share) (topo.Spout, error) {
	f := &follower{reading: r, patterns: patterns, share: s}
	for _, p := range s.positions {
		if f.owns(p.firstPath()) {
			f.add(match{name: p.Path, path: p.Path}, p)
		}
	}
	for _, m := range expand(patterns) {
		if m.pipe && f.owns(m.path) {
			f.add(m, position{})
		}
	}
	f.publish()
	r.task.OnClose(func() error {
		for _, t := range f.tails {
			t.close()
		}
		return nil
	})
	return f, nil
}

// owns keeps a file with the same task under all the names that rotation gives it.
func (f *follower) owns(path string) bool { return f.share.hasName(familyOf(path)) }

func (f *follower) add(m match, at position) *tail {
	t := &tail{input: f.newInput(m, at), lastRead: time.Now()}
	f.tails = append(f.tails, t)
	return t
}

// publish shows the tails to checkpoints.
func (f *follower) publish() {
	f.saved = f.saved[:0]
	for _, t := range f.tails {
		if !t.pipe {
			t.saved = t.at
			f.saved = append(f.saved, &t.saved)
		}
	}
}

func (f *follower) Next(ctx context.Context) error {
	if time.Since(f.lastScan) >= scanInterval {
		if err := f.scan(ctx); err != nil {
			return err
		}
		f.lastScan = time.Now()
		f.task.BeginStep()
		f.publish()
		return nil
	}
	for range f.tails {
		f.turn %= len(f.tails)
		t := f.tails[f.turn]
		err := t.advance(ctx)
		if errors.Is(err, text.ErrWait) {
			f.turn, f.steps = f.turn+1, 0
			continue
		}
		if f.steps++; f.steps == stepsPerTurn {
			f.turn, f.steps = f.turn+1, 0
		}
		return t.explain(err)
	}
	f.turn, f.steps = 0, 0
	return topo.ErrIdle
}

// advance takes a step, or returns [text.ErrWait] without having begun one.
func (t *tail) advance(ctx context.Context) error {
	if t.text == nil {
		return text.ErrWait
	}
	fills := t.starved
	err := t.step(ctx)
	switch {
	case errors.Is(err, text.ErrChanged):
		t.close() // the next scan looks for a copy
		return text.ErrWait
	case errors.Is(err, text.ErrWait):
		if t.at.Origin != "" && time.Since(t.lastRead) >= settleTime {
			t.file.StopFollowing()
		}
	case fills:
		t.lastRead = time.Now()
	}
	return err
}

// scan brings the tails into line with the folders.
func (f *follower) scan(ctx context.Context) error {
	matches := slices.DeleteFunc(expand(f.patterns), func(m match) bool { return m.pipe || !f.owns(m.path) })
	f.tails = slices.DeleteFunc(f.tails, func(t *tail) bool { return t.nameless && t.text == nil })
	s := &survey{follower: f, matches: matches, taken: map[string]*tail{}, folders: map[string][]string{}}
	var doubtful []*tail
	for _, t := range f.tails {
		switch {
		case t.nameless:
		case t.pipe:
			if t.text == nil && !t.at.Finished {
				if err := t.open(ctx); err != nil {
					return t.explain(err)
				}
			}
		case t.isInPlace():
			s.taken[t.at.Path] = t
		default:
			doubtful = append(doubtful, t)
		}
	}
	// Files can start alike, so those with the best evidence choose first.
	slices.SortStableFunc(doubtful, func(a, b *tail) int { return cmp.Compare(b.evidence(), a.evidence()) })
	unwatched := s.unwatched()
	for _, t := range doubtful {
		if err := s.relocate(ctx, t); err != nil {
			return t.explain(err)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(unwatched)) {
		if err := s.addMissedRotations(ctx, path, unwatched[path]); err != nil {
			return err
		}
	}
	return s.addArrivals(ctx)
}

// isSurely reports whether m is the tail's file, as far as is known without reading.
func (t *tail) isSurely(m match) bool {
	if t.file != nil {
		return t.file.Is(m.info)
	}
	return t.at.Finished && t.at.Stamp == m.stamp()
}

func (t *tail) isInPlace() bool {
	m, exists := matchOf(t.at.Path)
	return exists && t.isSurely(m)
}

// evidence says how well the tail can tell its file from others.
func (t *tail) evidence() int64 {
	if t.file != nil {
		return math.MaxInt64
	}
	return t.at.Offset
}

// tryAt moves a closed tail to a file, if that starts with what the tail has read.
func (t *tail) tryAt(ctx context.Context, m match) (bool, error) {
	name, path := t.name, t.at.Path
	if m.path != path {
		t.name, t.at.Path = m.name, m.path
	}
	if t.isSurely(m) {
		return true, nil
	}
	err := t.open(ctx)
	if errors.Is(err, text.ErrChanged) || errors.Is(err, fs.ErrNotExist) {
		t.name, t.at.Path = name, path
		return false, nil
	}
	t.lastRead = time.Now()
	return err == nil, err
}
