package file

import (
	"context"
	"fmt"

	"github.com/topoc-dev/topoc/runtime/connect"
)

// listOnce lists the inputs of a spout that does not follow, in the order given.
func (l *ledger) listOnce(ctx context.Context) (listing connect.Listing[position], err error) {
	s, err := newSurvey(ctx, l.source)
	if err != nil {
		return listing, err
	}
	if len(s.absent) > 0 {
		return listing, s.absent[0]
	}
	l.warnOfRepeats(s)
	l.pair(s)
	// A pass over a file that was cut short proves nothing.
	if ctx.Err() != nil {
		return listing, ctx.Err()
	}
	for _, t := range l.tracks {
		switch {
		case t.file != nil:
		case t.at.Offset == 0 || t.at.Copy:
			l.drop(t)
		case !t.at.Finished && s.look(t.where.path) == nil:
			return listing, fmt.Errorf("%s is gone, and the checkpoint has read it only up to line %d", t.where.path, t.at.Lines)
		default:
			l.warnOfUnnamed(t) // and keep its position, in case it comes back
		}
	}
	for _, f := range s.matches {
		t := f.owner
		if f.pipe {
			t = l.pipe(f)
		} else if t == nil {
			t = l.add(f, location{phase: live, since: f.Stamp.Modified, origin: f.path, target: linkTarget(f.path)})
		}
		l.renumber(t)
		listing.Splits = append(listing.Splits, t.split())
	}
	listing.Forget = l.forget
	return listing, nil
}

// pair finds the inputs that continue the stored positions.
func (l *ledger) pair(s *survey) {
	inPlace := func(t *track) *sighting {
		if f := s.look(t.where.path); f != nil && f.matched && f.owner == nil {
			return f
		}
		return nil
	}
	s.claim(l.tracks, func(t *track) []*sighting { return []*sighting{inPlace(t)} })
	s.claim(l.tracks, func(t *track) []*sighting {
		if same := s.byInode[t.where.id.Inode]; len(same) > 0 && same[0].matched {
			return same[:1]
		}
		return nil
	})
	moved := orphans{}
	for _, t := range l.tracks {
		if t.file != nil || t.at.Copy {
			continue
		}
		if f := inPlace(t); f != nil {
			t.take(f) // for its reader to refuse, if it is not the text that was read
		} else if f := s.look(t.where.path); f == nil || f.matched {
			moved.add(t, false)
		}
	}
	for _, f := range s.matches {
		if f.owner == nil && !f.pipe && len(moved) > 0 {
			if t, _ := s.heirOf(f, moved.tiedBy(f.ties(false))); t != nil {
				t.take(f)
			}
		}
	}
}
