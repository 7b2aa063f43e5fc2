package file

import (
	"path/filepath"
	"slices"
)

// A family is the files that have been live under one path.
type family struct {
	origin   string   // as the paths name it
	since    int64    // as in a location
	numbered bool     // one was rotated to an ambiguous name, so that is how this log is rotated
	busy     bool     // the reader of a rotated one has yet to see how that has changed
	moving   bool     // the reader of a rotated one has yet to find its text there
	plain    []*track // those that are rotated and not compressed, oldest first
	copies   []*track
}

func (c *scan) findFamilies() {
	c.families = make(map[string]*family, len(c.tracks))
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
			c.families[origin] = f
		}
		if f.since = min(f.since, t.where.since); t.where.phase != rotated {
			continue
		}
		r, _ := t.where.rotationIn(t.where.path)
		f.numbered = f.numbered || r.ambiguous && !t.at.Copy
		f.moving = f.moving || t.at.Round != t.where.round
		f.busy = f.busy || !t.caughtUp && !t.ended || t.stamp != t.encoded.stamp
		if t.at.Copy {
			f.copies = append(f.copies, t)
		} else if unpacked(t.where.path) == t.where.path {
			f.plain = append(f.plain, t)
		}
	}
}

func (c *scan) familiesOf(t *track) []*family {
	return slices.DeleteFunc([]*family{c.families[t.where.origin], c.families[t.where.target]}, func(f *family) bool { return f == nil })
}

// rotationOf returns how a path is named after a followed file, if it is.
func (c *scan) rotationOf(path string) (rotation, bool) {
	for _, r := range rotationsOf(path) {
		if f := c.survey.byPath[r.origin]; c.families[r.origin] != nil || f != nil && f.matched && !f.pipe {
			return r, true
		}
	}
	return rotation{}, false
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
			if f := c.survey.byPath[path]; f != nil && (f.matched || f.owner != nil) {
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
