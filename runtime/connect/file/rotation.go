package file

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/topoc-dev/topoc/runtime/connect/file/internal/text"
)

// headSize is how much text is taken to tell two files apart.
const headSize = 4 << 10

var (
	rotationSuffix = regexp.MustCompile(`^([._-](\d[\dT._-]*|old|bak))?(\.gz)?$`) // app.log.1, app.log-20240131.gz
	rotationInfix  = regexp.MustCompile(`^[._-]\d{4}-?\d\d-?\d\d[\dT._-]*$`)      // app-2024-01-31.log
)

// isRotationOf reports whether path is a name that log rotation gives to origin.
func isRotationOf(path, origin string) bool {
	if suffix, ok := strings.CutPrefix(path, origin); ok {
		return suffix != "" && rotationSuffix.MatchString(suffix)
	}
	ext := filepath.Ext(origin)
	infix, sameStem := strings.CutPrefix(strings.TrimSuffix(path, ".gz"), strings.TrimSuffix(origin, ext))
	infix, sameExt := strings.CutSuffix(infix, ext)
	return sameStem && sameExt && rotationInfix.MatchString(infix)
}

// familyOf returns the part of a path that rotation leaves alone: the name of
// its folder, and the first word of its own.
func familyOf(path string) string {
	base := filepath.Base(path)
	if i := strings.IndexFunc(base, func(c rune) bool { return !unicode.IsLetter(c) && !isDigit(c) }); i >= 0 {
		base = base[:i]
	}
	return filepath.Base(filepath.Dir(path)) + base
}

func (p position) firstPath() string { return cmp.Or(p.Origin, p.Path) }

// A survey is one look of a follower at its folders.
type survey struct {
	*follower
	matches []match
	taken   map[string]*tail    // by path
	folders map[string][]string // sorted names
}

// untaken returns the files in dir that have no tail and whose names start with
// prefix, oldest first.
func (s *survey) untaken(dir, prefix string) (files []match) {
	names, listed := s.folders[dir]
	if !listed {
		entries, _ := os.ReadDir(dir) // a folder that cannot be listed has nothing to offer
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
		s.folders[dir] = names
	}
	for i, _ := slices.BinarySearch(names, prefix); i < len(names) && strings.HasPrefix(names[i], prefix); i++ {
		if path := filepath.Join(dir, names[i]); s.taken[path] == nil {
			if m, ok := matchOf(path); ok && !m.pipe {
				files = append(files, m)
			}
		}
	}
	slices.SortStableFunc(files, func(a, b match) int { return cmp.Compare(a.stamp().Modified, b.stamp().Modified) })
	return files
}

func (s *survey) isMatch(path string) bool {
	return slices.ContainsFunc(s.matches, func(m match) bool { return m.path == path })
}

// relocate looks for the file of a tail whose path may name another by now, or none.
func (s *survey) relocate(ctx context.Context, t *tail) error {
	origin := t.at.firstPath()
	if m, exists := matchOf(t.at.Path); exists && t.file == nil && s.taken[m.path] == nil {
		if inPlace, err := t.tryAt(ctx, m); inPlace || err != nil {
			s.taken[m.path] = t
			if m.path == origin {
				t.at.Origin = ""
			}
			return err
		}
	}
	found, err := s.find(ctx, t)
	if err != nil {
		return err
	}
	t.at.Origin, t.nameless, t.lastRead = origin, !found, time.Now()
	if found {
		s.taken[t.at.Path] = t
		if s.isMatch(t.at.Path) && !isRotationOf(t.at.Path, origin) {
			t.at.Origin = "" // only renamed
		}
	} else if t.text == nil && !t.at.Finished && t.at.Offset > 0 {
		s.log().Warn("a file was truncated, replaced or removed, and no copy was found; anything it held after this line is lost",
			"file", t.name, "line", t.at.Lines)
	}
	return nil
}

func (s *survey) find(ctx context.Context, t *tail) (bool, error) {
	origin, since := t.at.firstPath(), t.at.Modified
	if t.at.Offset >= headSize {
		since -= int64(2 * time.Second) // the text is proof enough, and some tools round times
	}
	for _, m := range s.untaken(filepath.Dir(t.at.Path), "") {
		switch {
		case t.file != nil:
			if t.file.Is(m.info) {
				t.name, t.at.Path = m.name, m.path
				return true, nil
			}
		case t.at.Offset == 0 || m.path == t.at.Path || m.stamp().Modified < since:
		case isRotationOf(m.path, origin) || s.isMatch(m.path):
			if found, err := t.tryAt(ctx, m); found || err != nil {
				return found, err
			}
		}
	}
	if t.file == nil {
		return false, nil
	}
	// It may have been compressed and deleted. Go on in the copy, or that would
	// be taken for a new file.
	twin := &tail{input: s.newInput(match{name: t.name, path: t.at.Path}, t.at)}
	found, err := s.find(ctx, twin)
	if found {
		t.close()
		t.input = twin.input
	}
	return found, err
}

// unwatched returns the paths under which a file could have come and gone unseen,
// because no tail has a hold on what is there. It gives each the time since when
// it has been followed.
func (s *survey) unwatched() map[string]int64 {
	since := map[string]int64{}
	for _, t := range s.tails {
		path := t.at.firstPath()
		if holder := s.taken[path]; t.pipe || holder != nil && holder.at.Offset > 0 {
			continue
		}
		if earliest, ok := since[path]; !ok || t.at.Modified < earliest {
			since[path] = t.at.Modified
		}
	}
	return since
}

// addMissedRotations follows the files that came and went under a path.
func (s *survey) addMissedRotations(ctx context.Context, path string, since int64) error {
	for _, m := range s.untaken(filepath.Dir(path), strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))) {
		if !isRotationOf(m.path, path) || m.stamp().Modified <= since || s.isFollowed(m) || s.isCopy(m) {
			continue
		}
		if err := s.follow(ctx, m, path); err != nil {
			return err
		}
		// Older lines come first.
		if live := slices.Index(s.tails, s.taken[path]); live >= 0 {
			last := len(s.tails) - 1
			s.tails[live], s.tails[last] = s.tails[last], s.tails[live]
		}
	}
	return nil
}

// isFollowed reports whether m is a tail's file that was renamed during the survey.
func (s *survey) isFollowed(m match) bool {
	return slices.ContainsFunc(s.tails, func(t *tail) bool { return t.isSurely(m) })
}

// isCopy reports whether m starts as a followed file does, and is named after it.
func (s *survey) isCopy(m match) bool {
	for path, t := range s.taken {
		if !isRotationOf(m.path, t.at.firstPath()) {
			continue
		}
		head, _ := text.Head(m.path, s.options.text.Encoding, headSize)
		if original, _ := text.Head(path, s.options.text.Encoding, headSize); bytes.HasPrefix(original, head) {
			return true
		}
	}
	return false
}

func (s *survey) follow(ctx context.Context, m match, origin string) error {
	t := s.add(m, position{Origin: origin})
	s.taken[m.path] = t
	opened, err := t.tryAt(ctx, m)
	t.nameless = !opened
	return t.explain(err)
}

// An arrival is a match that is not followed yet.
type arrival struct {
	match
	changed time.Time
}

// addArrivals follows the new matches. One may be a followed file that was
// renamed a moment ago, so it waits for the next scan; and one that is still
// being copied or compressed waits until it rests.
func (s *survey) addArrivals(ctx context.Context) error {
	isFirstStart := s.lastScan.IsZero() && len(s.share.positions) == 0
	waiting := map[string]arrival{}
	for _, m := range s.matches {
		if s.taken[m.path] != nil {
			continue
		}
		a, seen := s.arrivals[m.path]
		seen = seen && (m.info == nil || os.SameFile(a.info, m.info))
		if !seen || a.stamp() != m.stamp() {
			a = arrival{m, time.Now()}
		}
		if !isFirstStart && (!seen || time.Since(a.changed) < settleTime && s.mayBeUnfinished(m)) {
			waiting[m.path] = a
		} else if err := s.follow(ctx, m, s.originOf(m)); err != nil {
			return err
		}
	}
	s.arrivals = waiting
	return nil
}

func (s *survey) mayBeUnfinished(m match) bool {
	_, compressed := text.Head(m.path, s.options.text.Encoding, 1)
	return compressed || s.isCopy(m)
}

// originOf returns the match that m is a rotation of, or "".
func (s *survey) originOf(m match) string {
	for _, other := range s.matches {
		if isRotationOf(m.path, other.path) {
			return other.path
		}
	}
	return ""
}
