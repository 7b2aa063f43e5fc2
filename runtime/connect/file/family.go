package file

import (
	"path/filepath"
	"slices"
	"strings"
)

// A family is the files that have been live under one path.
type family struct {
	origin  string   // as the paths name it
	since   int64    // as in a location
	schemes []scheme // by which it has been rotated
	busy    bool     // the reader of a rotated one has yet to see how that has changed
	moving  bool     // the reader of a rotated one has yet to find its text there
	plain   []*track // those that are rotated and not compressed, oldest first
	copies  []*track
}

func (c *scan) findFamilies() {
	c.families, c.namesakes = make(map[string]*family, len(c.tracks)), make(map[string][]string, len(c.tracks))
	for _, t := range c.tracks {
		c.join(t)
	}
}

func (c *scan) join(t *track) {
	if !t.named {
		return
	}
	for _, origin := range [...]string{t.where.origin, t.where.target} {
		if origin == "" {
			continue
		}
		f := c.families[origin]
		if f == nil {
			f = &family{origin: t.where.origin, since: t.where.since}
			name := filepath.Base(origin)
			c.families[origin], c.namesakes[name] = f, append(c.namesakes[name], origin)
		}
		if f.since = min(f.since, t.where.since); t.where.phase != rotated {
			continue
		}
		if r, _ := t.where.rotationIn(t.where.path); !t.at.Copy && !slices.Contains(f.schemes, r.scheme) {
			f.schemes = append(f.schemes, r.scheme)
		}
		f.moving = f.moving || t.at.Round != t.where.round
		f.busy = f.busy || !t.caughtUp && !t.ended || t.stamp != t.encoded.stamp
		if t.at.Copy {
			f.copies = append(f.copies, t)
		} else if !isCompressed(t.where.path) {
			f.plain = append(f.plain, t)
		}
	}
}

func (c *scan) familiesOf(t *track) []*family {
	return slices.DeleteFunc([]*family{c.families[t.where.origin], c.families[t.where.target]}, func(f *family) bool { return f == nil })
}

// rotationOf returns how a path is named after a followed file, if it is.
func (c *scan) rotationOf(path string) (rotation, bool) {
	all := rotationsOf(path)
	// Where clicks and clicks-1 are both logs, clicks-1.1 belongs to the second.
	for _, r := range slices.Backward(all) {
		if r.scheme.isNumbered() && c.families[r.origin] != nil {
			return r, true
		}
	}
	for _, r := range all {
		if f := c.survey.byPath[r.origin]; c.families[r.origin] != nil || f != nil && f.matched && !f.pipe {
			return r, true
		}
	}
	// Rotation may move files to a folder of their own.
	for _, r := range all {
		if origins := c.namesakes[filepath.Base(r.origin)]; len(origins) == 1 && r.scheme.isNumbered() && !r.scheme.isAmbiguous() {
			return rotation{origins[0], r.scheme}, true
		}
	}
	return rotation{}, false
}

// isStranger reports whether a file may well be no rotation, despite its name.
func (c *scan) isStranger(f *sighting, r rotation) bool {
	switch family := c.families[r.origin]; {
	case !r.scheme.isAmbiguous() || family != nil && slices.Contains(family.schemes, r.scheme):
		return false
	case f.matched:
		return !isCompressed(f.path)
	}
	return !r.scheme.dated && (!r.scheme.isCounted() || !isCompressed(f.path))
}

// kinOf returns the orphans that a file may continue.
func (c *scan) kinOf(f *sighting) []*kin {
	if len(c.orphans) == 0 {
		return nil
	}
	ties := f.ties(true)
	if r, ok := c.rotationOf(f.path); ok && filepath.Dir(r.origin) != filepath.Dir(f.path) {
		ties = slices.Insert(ties, len(ties)-1, tie{kind: rotatedOff, path: r.origin})
	}
	return c.orphans.tiedBy(ties)
}

// unmatchedRotations returns the files with no split that the paths do not match, but
// that are named after a file which is followed or was.
func (c *scan) unmatchedRotations() (found []*sighting) {
	folders := map[string]bool{}
	for origin := range c.families {
		folder, _ := filepath.Split(origin)
		folders[folder] = true
	}
	seen := map[*sighting]bool{}
	for folder := range folders {
		for _, name := range c.survey.namesIn(filepath.Clean(folder)) {
			path := folder + name
			if f := c.survey.byPath[path]; f != nil && (f.matched || f.owner != nil) || strings.HasSuffix(name, draftSuffix) {
				continue
			}
			isRelated := func(r rotation) bool {
				return c.families[r.origin] != nil || c.orphans[tie{kind: rotatedOff, path: r.origin}] != nil ||
					c.orphans[tie{kind: sameSeries, path: r.origin}] != nil
			}
			if !slices.ContainsFunc(rotationsOf(path), isRelated) {
				continue
			}
			if f := c.survey.look(path); f != nil && !f.matched && f.owner == nil && !seen[f] {
				seen[f], found = true, append(found, f)
			}
		}
	}
	return found
}

// sinceFor returns the time after which the rotations of a new live file count as new.
func (c *scan) sinceFor(f *sighting, origin string) int64 {
	switch family := c.families[origin]; {
	case family != nil:
		return family.since
	case c.isStart:
		return f.Stamp.Modified
	}
	return min(f.Stamp.Modified, c.start.where.since)
}
