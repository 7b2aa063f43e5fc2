package file

import (
	"cmp"
	"slices"

	"github.com/topoc-dev/topoc/runtime/connect/file/internal/text"
)

// Which file continues which position is decided here, for the whole job.
//
// Invariants:
//
//  1. A file continues a position only if it starts with all the text that was read, by
//     length and CRC-32C. A reader checks that whenever it opens a file which has been
//     touched, except that within a run the last KiB vouches for a file that it has read.
//  2. The file must also be related to the position. It is the same file, by inode and
//     time of birth; or else it has the same path, or a name that rotation gives it. A
//     reader that does not follow takes such a name only if the file is compressed, but
//     also takes a file that was moved with its size and time.
//  3. A position has at most one file, and a file at most one position. The same file
//     comes first, then the longest text. If a checkpoint has caught two positions in
//     one file, the later split has it.
//  4. A position moves to another file only while its reader is at rest, having found
//     its own file gone or changed. Until then, no related file is taken for new.
//  5. Every other file is new, unless it has a rotated name and is a copy of the file
//     that it is named after. A copy is reported, and is not read.
//  6. A name such as app-1.log may be a file's own. Until the log has been rotated so, a
//     match counts as rotated only if the log was truncated or replaced; else it is new,
//     and is reported if it starts alike.
//  7. A position that no file continues is reported, unless it was surely finished.
//
// By 1 and 3 no line is skipped that was not read, and by 2 no file is taken for another
// that merely starts alike. By 3 to 6 no line is read twice in silence. All that the rule
// needs is in the splits and the files, so a restart comes to the same answers from any
// checkpoint.

// claim gives each track its own file, wherever find shows that to be.
func (s *survey) claim(tracks []*track, find func(*track) []*sighting) {
	for _, t := range slices.Backward(tracks) {
		if t.file != nil {
			continue
		}
		for _, f := range find(t) {
			if f != nil && f.owner == nil && s.isSameFile(t, f) {
				t.take(f)
				break
			}
		}
	}
}

// isSameFile leaves it to the reader to notice a file that was rewritten.
func (s *survey) isSameFile(t *track, f *sighting) bool {
	inPlace, resembles := s.look(t.where.path) == f, t.stamp.Resembles(f.Stamp)
	switch {
	case t.where.id == text.ID{}: // the first release stored none
		return inPlace && resembles
	case t.where.id.Inode != f.Node.Inode || t.at.Copy && !resembles:
		return false
	case inPlace && t.stamp == f.Stamp:
		f.knownID = t.where.id
		return true
	case !t.where.id.MayBe(f.id()):
		return false
	case t.where.id.Born != 0 && f.id().Born != 0, inPlace && t.where.phase == live:
		return true
	}
	// The inode may have gone to a new file.
	_, isRotation := t.where.rotationIn(f.path)
	return (inPlace || resembles || isRotation) && s.read(f, t.at.Offset).starts[t.at.Prefix()]
}

// A tie is a way in which a file can be related to a position.
type tie struct {
	kind  tieKind
	path  string
	stamp text.Stamp
}

type tieKind uint8

const (
	samePath   tieKind = iota
	rotatedOff         // the file is named as a rotation of the path
	sameSeries         // both are counted rotations of the path, and only the file is compressed
	sameStamp
)

func stampTie(s text.Stamp) tie {
	return tie{kind: sameStamp, stamp: text.Stamp{Size: s.Size, Modified: s.Modified}}
}

func (t *track) ties(follows bool) []tie {
	ties := []tie{{kind: samePath, path: t.where.path}}
	for _, path := range []string{t.where.path, t.where.origin, t.where.target} {
		if next := (tie{kind: rotatedOff, path: path}); path != "" && !slices.Contains(ties, next) {
			ties = append(ties, next)
		}
	}
	for _, r := range rotationsOf(t.where.path) {
		if r.scheme.isCounted() && !isCompressed(t.where.path) {
			ties = append(ties, tie{kind: sameSeries, path: r.origin})
		}
	}
	if !follows || t.where.id == (text.ID{}) {
		ties = append(ties, stampTie(t.stamp))
	}
	return ties
}

// ties has the closest first.
func (f *sighting) ties(follows bool) []tie {
	ties, compressed := []tie{{kind: samePath, path: f.path}}, isCompressed(f.path)
	for _, r := range slices.Backward(rotationsOf(f.path)) {
		if follows || compressed {
			ties = append(ties, tie{kind: rotatedOff, path: r.origin})
		}
		if r.scheme.isCounted() && compressed {
			ties = append(ties, tie{kind: sameSeries, path: r.origin})
		}
	}
	return append(ties, stampTie(f.Stamp))
}

// orphans has the tracks that have lost their files, by what would tie a file to them.
type orphans map[tie]*kin

type kin struct {
	tracks   []*track
	restless bool // the reader of one may yet move on
	awaited  bool // a file that may continue one has not been decided on
}

func (o orphans) add(t *track, follows bool) {
	for _, tie := range t.ties(follows) {
		if o[tie] == nil {
			o[tie] = new(kin)
		}
		o[tie].tracks = append(o[tie].tracks, t)
		o[tie].restless = o[tie].restless || follows && !t.isAtRest()
	}
}

func (o orphans) tiedBy(ties []tie) (all []*kin) {
	for _, tie := range ties {
		if k := o[tie]; k != nil {
			all = append(all, k)
		}
	}
	return all
}

// heirOf returns the orphan that a file continues, or nil, and what it read to tell.
func (s *survey) heirOf(f *sighting, related []*kin) (heir *track, e excerpt) {
	var candidates []*track
	for i, k := range related {
		for _, t := range k.tracks {
			// Any file starts with no text.
			if t.file == nil && t.at.Offset > 0 {
				candidates = append(candidates, t)
			}
		}
		// The closest are tried alone, so that packing a whole folder takes linear time.
		if len(candidates) == 0 || i > 0 && i < len(related)-1 {
			continue
		}
		if heir, e = s.longestIn(f, candidates); heir != nil && e.isWhole() && e.reached == heir.at.Prefix() {
			break
		}
	}
	return heir, e
}

// longestIn returns the track with the longest text that a file starts with, or nil.
func (s *survey) longestIn(f *sighting, tracks []*track) (longest *track, e excerpt) {
	var lengths []int64
	for _, t := range tracks {
		lengths = append(lengths, t.at.Offset, t.at.Offset+1, t.at.Head.Length)
		for _, f := range t.at.Trail {
			lengths = append(lengths, f.Length)
		}
	}
	e = s.read(f, lengths...)
	for _, t := range tracks {
		// What a copy has gained was never read, and may not be a copy.
		fits := e.starts[t.at.Prefix()] && (!t.at.Copy || e.isWhole() && e.reached == t.at.Prefix())
		if fits && (longest == nil || cmp.Or(cmp.Compare(t.at.Offset, longest.at.Offset), compareBool(longest.at.Copy, t.at.Copy)) > 0) {
			longest = t
		}
	}
	return longest, e
}

func compareBool(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}
