package file

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/topoc-dev/topoc/runtime/connect/file/internal/text"
)

// timeSlack allows for tools that round a file's time.
const timeSlack = int64(2 * time.Second)

// An arrival is a file that has no split yet, as earlier listings have seen it.
type arrival struct {
	stamp         text.Stamp
	seen, stirred time.Time
	input         string // its name, if it is no rotation and has text
	// compared is its size when it was last found to be a copy, and at is when.
	compared   int64
	comparedAt time.Time
	distinct   bool   // it is no copy, if holder confirms
	holder     *track // the live file that it was compared with
	round      int64  // in which that is to confirm
	reported   bool
}

type arrivalKey struct {
	node text.Node
	born int64
}

func (c *scan) arrivalOf(f *sighting) *arrival {
	key := arrivalKey{f.Node, f.id().Born}
	a := cmp.Or(c.waiting[key], c.arrivals[key], &arrival{seen: c.now})
	if a.input != "" && f.Stamp.Size < a.stamp.Size {
		c.reportUnread(a.input)
		a.input = ""
	}
	if a.stirred.IsZero() || !a.stamp.Resembles(f.Stamp) {
		a.stamp, a.stirred = f.Stamp, c.now
	}
	c.waiting[key] = a
	return a
}

// admitArrivals decides on the files that have no split.
func (c *scan) admitArrivals() {
	c.findFamilies()
	rotations := c.unmatchedRotations()
	var successors []*sighting
	for _, f := range c.survey.matches {
		if f.owner != nil || f.pipe {
			continue
		}
		if _, ok := c.rotationOf(f.path); ok {
			rotations = append(rotations, f)
		} else if len(c.kinOf(f)) > 0 {
			successors = append(successors, f)
		} else {
			c.addLive(f, "")
		}
	}
	// A file that is being compressed comes before the result.
	slices.SortFunc(rotations, func(a, b *sighting) int {
		return cmp.Or(compareBool(isCompressed(a.path), isCompressed(b.path)),
			cmp.Compare(a.Stamp.Modified, b.Stamp.Modified), strings.Compare(a.path, b.path))
	})
	for _, f := range rotations {
		if f.Stamp.Size > 1 || f.Stamp.Size == 1 && !isCompressed(f.path) { // or it is yet to show what it is
			c.decide(f, c.admitRotation)
		}
	}
	for _, f := range successors {
		if c.decide(f, c.admitSuccessor); f.Stamp.Size > 0 && f.owner == nil {
			c.arrivalOf(f).input = f.name
		}
	}
}

// reportVanished is for the inputs that went while they were being held back.
func (c *scan) reportVanished() {
	for key, a := range c.arrivals {
		f := c.survey.byNode[key.node]
		isAdmitted := f != nil && f.owner != nil && f.id().Born == key.born && f.Stamp.Size >= a.stamp.Size
		if a.input != "" && c.waiting[key] == nil && !isAdmitted {
			c.reportUnread(a.input)
		}
	}
}

// decide has admit judge a file once its kin are at rest. That returns false to put it off.
func (c *scan) decide(f *sighting, admit func(*sighting, []*kin) bool) {
	related := c.kinOf(f)
	if slices.ContainsFunc(related, func(k *kin) bool { return k.restless }) || !admit(f, related) {
		c.arrivalOf(f)
		c.pending, c.hasPutOff = true, true
		for _, k := range related {
			k.awaited = true
		}
	}
}

func (c *scan) addLive(f *sighting, namesake string) {
	target := cmp.Or(linkTarget(f.path), namesake)
	c.join(c.add(f, location{phase: live, since: c.sinceFor(f, cmp.Or(namesake, f.path)), origin: f.path, target: target}))
}

// admitSuccessor is for a file that has no rotated name, but is related to an orphan.
func (c *scan) admitSuccessor(f *sighting, related []*kin) bool {
	heir, e := c.survey.heirOf(f, related)
	if heir != nil {
		heir.take(f)
		return true
	}
	quiet := c.now.Sub(c.arrivalOf(f).stirred)
	if e.isUnsure() && quiet < settleTime {
		return false
	}
	// A file that is being written anew in place may yet come to have the text.
	isAhead := func(t *track) bool {
		return t.file == nil && t.at.mayStart(e) && c.now.Sub(t.missed) < settleTime
	}
	if e.isWhole() && quiet < graceTime && slices.ContainsFunc(related[0].tracks, isAhead) {
		return false
	}
	// The first release stored no inode by which to know a file that it had not begun.
	if i := slices.IndexFunc(related[0].tracks, func(t *track) bool {
		return t.file == nil && t.where.id == text.ID{} && t.at.Offset == 0
	}); i >= 0 {
		related[0].tracks[i].take(f)
	} else {
		c.addLive(f, "")
	}
	return true
}

// admitRotation is for a file that is named after another.
func (c *scan) admitRotation(f *sighting, related []*kin) bool {
	r, _ := c.rotationOf(f.path)
	family := c.families[r.origin]
	isOld := !f.matched && (family == nil || f.Stamp.Modified <= family.since)
	isStranger := c.isStranger(f, r)
	if isOld && !slices.ContainsFunc(related, func(k *kin) bool { return k.mayBeIn(f) }) {
		return true
	}
	a := c.arrivalOf(f)
	heir, e := c.survey.heirOf(f, related)
	switch {
	case heir != nil && e.isWhole() && e.reached == heir.at.Prefix() && isCompressed(f.path):
		c.inherit(heir, f)
		return true
	case heir == nil && e.isUnsure() && c.now.Sub(a.stirred) < settleTime:
		return false
	case heir == nil && isOld:
		return true
	case isStranger && f.matched && (heir != nil || isShortCopy(e, related)) && c.survey.look(r.origin) == nil:
		// Rotation would put a new file in the origin's place.
		if c.now.Sub(a.seen) < graceTime {
			return false
		}
		c.warnOfLookalike(f, r)
		c.addLive(f, r.origin)
		return true
	}
	if !a.distinct {
		if isDecided, isCopy := c.checkCopy(f, a, r, len(related) > 0); isCopy {
			return isDecided
		}
	}
	// It may differ from the live file only because that has just been truncated, and perhaps renamed too.
	if h := a.holder; h != nil && h.file != nil && (h.at.Round < a.round || h.at.Missing) || family != nil && family.moving {
		return false
	}
	switch {
	case isShortCopy(e, related) && (heir == nil || heir.at.Prefix() != e.reached):
		c.addCopy(f, r, e.reached)
	case heir != nil:
		c.inherit(heir, f)
	case isStranger && f.matched:
		c.addLive(f, r.origin)
	case isStranger:
		// An orphan may yet show how the log is rotated.
		if c.pending = c.pending || len(related) > 0; len(related) == 0 && !a.reported {
			a.reported = true
			c.log().Warn("a file is named like a rotation of a followed one, but nothing shows that it is one; it is read only if the paths match it", "file", f.name)
		}
	default:
		c.join(c.add(f, c.rotatedFrom(f, r)))
	}
	return true
}

// mayBeIn reports whether a file is recent enough to continue one of the tracks.
func (k *kin) mayBeIn(f *sighting) bool {
	return slices.ContainsFunc(k.tracks, func(t *track) bool { return f.Stamp.Modified >= min(t.where.since, t.stamp.Modified)-timeSlack })
}

func (c *scan) inherit(t *track, f *sighting) {
	t.take(f)
	c.join(t)
}

func (c *scan) rotatedFrom(f *sighting, r rotation) location {
	where := location{phase: rotated, since: c.sinceFor(f, r.origin), origin: r.origin}
	// The paths may name the family by a link.
	if family := c.families[r.origin]; family != nil && family.origin != r.origin {
		where.origin, where.target = family.origin, r.origin
	}
	return where
}
