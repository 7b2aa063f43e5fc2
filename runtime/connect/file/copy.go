package file

import (
	"errors"
	"io/fs"
	"math"
	"slices"
	"strings"

	"github.com/topoc-dev/topoc/runtime/connect/file/internal/text"
)

const (
	// firstLook is how much of two files is compared before all of them is.
	firstLook = 64 << 10
	// recentRotations is how many rotated files a compressed one may be the copy of.
	recentRotations = 3
)

// checkCopy holds back a file for as long as it may be the copy that rotation is
// making, and records it as one if it stays.
func (c *scan) checkCopy(f *sighting, a *arrival, r rotation, hasKin bool) (isDecided, isCopy bool) {
	hasRested := c.now.Sub(a.stirred) >= settleTime
	hasJustRested := hasRested && a.comparedAt.Sub(a.stirred) < settleTime
	// Comparing at each listing would take quadratic time.
	if !hasKin && !hasJustRested && f.Stamp.Size < 2*a.compared && c.now.Sub(a.comparedAt) < settleTime {
		return false, true
	}
	original, e := c.originalOf(f, r)
	switch a.compared, a.comparedAt = f.Stamp.Size, c.now; {
	case original == nil && (!e.isUnsure() || hasRested || errors.Is(e.err, text.ErrTruncated)):
		a.distinct = true
		if live := c.survey.look(r.origin); live != nil && live.owner != nil && !live.owner.fresh {
			live.owner.where.round++
			a.holder, a.round = live.owner, live.owner.where.round
		}
		return false, false
	case original != nil && f.matched && c.isStranger(f, r) && (c.isStart || hasRested && !r.scheme.dated):
		if a.distinct = true; !c.isStart {
			c.warnOfLookalike(f, r)
		}
		return false, false
	case !hasRested && (!e.isWhole() || e.reached.Length > 0):
		return false, true
	case !e.isWhole(): // its writer has given up
		return true, true
	}
	// Had the original not been read that far, the copy might be all that is left of it.
	if t := original.owner; t != nil && t.at.Offset < e.reached.Length && !t.caughtUp && !t.ended {
		return false, true
	}
	c.addCopy(f, r, e.reached)
	return true, true
}

func (c *scan) warnOfLookalike(f *sighting, r rotation) {
	c.log().Warn("a file has the start of another and is named after it, but nothing shows a rotation; it is read as a new file", "file", f.name, "other", r.origin)
}

// originalOf returns a file that starts with all the text of f, among those that
// rotation would copy it from.
func (c *scan) originalOf(f *sighting, r rotation) (*sighting, excerpt) {
	if isPacked(f.path) {
		return nil, excerpt{}
	}
	originals := []*sighting{c.survey.look(r.origin)}
	if final, isDraft := strings.CutSuffix(f.path, draftSuffix); isDraft {
		originals = append(originals, c.survey.look(unpacked(final)))
	} else if !isCompressed(f.path) {
		originals = append(originals, c.survey.look(f.path+draftSuffix))
	} else {
		originals = append(originals, c.survey.look(unpacked(f.path)))
		if family := c.families[r.origin]; family != nil {
			for _, t := range family.plain[max(len(family.plain)-recentRotations, 0):] {
				originals = append(originals, t.file)
			}
		}
	}
	var e excerpt
	for _, length := range []int64{firstLook, math.MaxInt64} {
		if e = c.survey.read(f, length); e.err != nil && !e.isWhole() && !errors.Is(e.err, text.ErrTruncated) {
			return nil, e
		}
		originals = slices.DeleteFunc(originals, func(o *sighting) bool {
			if o == nil || o == f {
				return true
			}
			same := c.survey.read(o, e.reached.Length)
			// One that has just been renamed or removed is judged at the next listing.
			if errors.Is(same.err, text.ErrChanged) || errors.Is(same.err, fs.ErrNotExist) {
				e.err = same.err
			}
			return !same.starts[e.reached]
		})
		if len(originals) == 0 {
			return nil, e
		} else if e.err != nil {
			break
		}
	}
	return originals[0], e
}

// isShortCopy reports whether a file is the copy of an orphan's, made before the last
// lines that were read.
func isShortCopy(e excerpt, related []*kin) bool {
	return slices.ContainsFunc(related, func(k *kin) bool {
		return slices.ContainsFunc(k.tracks, func(t *track) bool { return t.file == nil && t.at.Trail.covers(e) })
	})
}

func (c *scan) addCopy(f *sighting, r rotation, whole text.Prefix) {
	if whole.Length > 0 {
		c.log().Warn("a file is not read, since it is a copy of what was read from another", "file", f.name, "of", r.origin)
	}
	t := c.add(f, c.rotatedFrom(f, r))
	t.at = position{Mark: text.Mark{Offset: whole.Length, Sum: whole.Sum, Stamp: f.Stamp}, Copy: true, Finished: true}
	c.join(t)
}

// inheritCopy lets an orphan go on in a copy that was made long before its file was truncated.
func (c *scan) inheritCopy(t *track) {
	for _, family := range c.familiesOf(t) {
		for _, copied := range family.copies {
			if !t.at.Copy && !copied.dropped && !copied.fresh && copied.at.Prefix() == t.at.Prefix() {
				t.take(copied.file)
				c.drop(copied)
				return
			}
		}
	}
}
