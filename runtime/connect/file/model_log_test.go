package file_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A modelLog is a log with its writer, and the tools that rotate, copy and remove it.
type modelLog struct {
	*model
	name, path, pattern string
	header              string // of each generation
	rotatedName         string // with %d for the number
	isDated             bool   // so that a rotated file keeps its number
	leavesHoles         bool   // the writer does not append

	live    *generation
	rotated []*generation // oldest first
	serial  int
	half    string // what is missing of the last line

	lines []string
	// destroyed has the point in the history after which a warning excuses a line, or
	// -1 if none is needed, since no reader could know of the line.
	destroyed map[string]int
}

// A generation is what was written between two rotations.
type generation struct {
	number int
	suffix string
	lines  []string
	inFile int    // the first of them that no earlier file has held
	late   string // the line that came after its rotation
}

func newModelLog(m *model, folder, name string) *modelLog {
	l := &modelLog{model: m, name: name, path: filepath.Join(folder, name+".log"), destroyed: map[string]int{}}
	l.header = oneOf(m, "", "", "#\n", "#"+strings.Repeat("wide,", 1000)+"\n")
	style := oneOf(m, ".log.%d", ".log.%d", ".%d.log", "-%d.log", ".log-2024%04d", "-2024-01-01T%d.log")
	l.rotatedName, l.isDated = filepath.Join(folder, name+style), strings.Contains(style, "2024")
	l.leavesHoles = m.rand.IntN(4) == 0
	l.pattern = oneOf(m, l.path, filepath.Join(folder, name+"*"))
	if m.rand.IntN(4) == 0 {
		l.pattern = filepath.Join(m.TempDir(), name+"-link")
		succeeds(m.T, os.Symlink(l.path, l.pattern))
	}
	m.note("%s: follow %s, rotated to %s, header %d, holes %t", name, l.pattern, style, len(l.header), l.leavesHoles)
	l.create()
	return l
}

// write gives the file the time of the test's clock.
func (l *modelLog) write(path, text string) {
	if _, err := os.Stat(path); err != nil {
		// An open file keeps its inode from one that is born in the same tick of the real clock.
		f, err := os.Create(path)
		succeeds(l.T, err)
		l.Cleanup(func() { _ = f.Close() })
	}
	extend(l.T, path, text)
	succeeds(l.T, os.Chtimes(path, time.Time{}, time.Now()))
}

func (l *modelLog) writeSlowly(path, text string) {
	cut := l.rand.IntN(len(text) + 1)
	l.write(path, text[:cut])
	l.pause()
	l.write(path, text[cut:])
}

func (l *modelLog) content(path string) string {
	content, err := os.ReadFile(path)
	succeeds(l.T, err)
	return string(content)
}

func (l *modelLog) create() {
	l.live = new(generation)
	l.write(l.path, l.header)
}

func (l *modelLog) newLines(g *generation, n int) string {
	for range n {
		l.lines = append(l.lines, fmt.Sprintf("%s%03d", l.name, len(l.lines)))
	}
	added := l.lines[len(l.lines)-n:]
	l.note("%s: write %s to %s", l.name, added[0], added[n-1])
	g.lines = append(g.lines, added...)
	return strings.Join(added, "\n") + "\n"
}

func (l *modelLog) add(g *generation, path string, n int) { l.write(path, l.newLines(g, n)) }

func (l *modelLog) endLine() {
	if l.half != "" {
		l.write(l.path, l.half)
		l.half = ""
	}
}

func (l *modelLog) pathOf(g *generation) string {
	return fmt.Sprintf(l.rotatedName, g.number) + g.suffix
}

// shift makes room, and returns the name that the live file is to get.
func (l *modelLog) shift() string {
	if l.serial++; l.isDated {
		l.live.number = l.serial
	} else {
		for _, g := range l.rotated {
			from := l.pathOf(g)
			g.number++
			succeeds(l.T, os.Rename(from, l.pathOf(g)))
		}
		l.live.number = 1
	}
	l.rotated = append(l.rotated, l.live)
	return l.pathOf(l.live)
}

func (l *modelLog) change() {
	l.endLine()
	oneOf(l.model, l.grow, l.grow, l.grow, l.grow, l.growByHalf, l.rename, l.rename, l.copyAndTruncate, l.copyAndTruncate,
		l.compress, l.compress, l.replace, l.remove, l.truncate)()
}

func (l *modelLog) grow() { l.add(l.live, l.path, oneOf(l.model, 1, 1, 2, 5, 100)) }

func (l *modelLog) growByHalf() {
	text := l.newLines(l.live, 1)
	l.write(l.path, text[:4])
	l.half = text[4:]
}

func (l *modelLog) rename() {
	old, to := l.live, l.shift()
	l.note("%s: rename to %s", l.name, to)
	succeeds(l.T, os.Rename(l.path, to))
	if l.pause(); l.rand.IntN(3) == 0 {
		l.add(old, to, 1)
		old.late = old.lines[len(old.lines)-1]
	}
	time.Sleep(time.Millisecond)
	l.create()
}

// isKnown reports whether a checkpoint has a line of g. Without one, nothing shows
// that a file which is gone held any.
func (l *modelLog) isKnown(g *generation) bool {
	return slices.ContainsFunc(g.lines[g.inFile:], l.isPublished)
}

func (l *modelLog) copyAndTruncate() {
	old, to := l.live, l.shift()
	l.note("%s: copy to %s", l.name, to)
	l.writeSlowly(to, l.content(l.path))
	if l.pause(); len(old.lines) > 0 && l.isPublished(old.lines[len(old.lines)-1]) {
		l.add(new(generation), l.path, 1)
		l.destroyed[l.lines[len(l.lines)-1]] = -1
		l.pause()
	}
	l.empty()
}

func (l *modelLog) empty() {
	l.note("%s: truncate", l.name)
	size := len(l.content(l.path))
	succeeds(l.T, os.Truncate(l.path, 0))
	if l.leavesHoles {
		l.write(l.path, "")
		l.pause()
		succeeds(l.T, os.Truncate(l.path, int64(size)))
	}
	l.create()
}

func (l *modelLog) compress() {
	i := slices.IndexFunc(l.rotated, func(g *generation) bool { return g.suffix == "" })
	if i < 0 {
		return
	}
	g := l.rotated[i]
	from := l.pathOf(g)
	g.suffix = oneOf(l.model, ".gz", ".gz", ".gz", ".xz")
	since := l.note("%s: compress to %s", l.name, l.pathOf(g))
	if g.suffix == ".gz" {
		l.writeSlowly(l.pathOf(g), gzipped(l.content(from)))
	} else {
		l.write(l.pathOf(g), "\xfd7zXZ\x00")
		l.destroy(g, since)
	}
	l.pause()
	succeeds(l.T, os.Remove(from))
}

// replace does as rsync does.
func (l *modelLog) replace() {
	l.note("%s: replace by a longer copy", l.name)
	part := filepath.Join(filepath.Dir(l.path), ".part")
	l.write(part, l.content(l.path))
	l.live.inFile = len(l.live.lines)
	l.add(l.live, part, 2)
	succeeds(l.T, os.Rename(part, l.path))
}

func (l *modelLog) remove() {
	if len(l.rotated) == 0 {
		return
	}
	if g := l.rotated[0]; l.isKnown(g) && (g.late == "" || l.isPublished(g.late)) {
		l.destroy(g, l.note("%s: remove %s", l.name, l.pathOf(g)))
		succeeds(l.T, os.Remove(l.pathOf(g)))
		l.rotated = l.rotated[1:]
	}
}

func (l *modelLog) truncate() {
	if l.isKnown(l.live) {
		l.destroy(l.live, l.note("%s: keep no copy", l.name))
		l.empty()
	}
}

func (l *modelLog) destroy(g *generation, since int) {
	for _, line := range g.lines {
		if _, ok := l.destroyed[line]; !ok {
			l.destroyed[line] = since
		}
	}
}

func (l *modelLog) check() {
	warnsOfLoss := func(entry string) bool {
		_, path, _ := strings.Cut(entry, " file=")
		return strings.Contains(entry, "lost") && strings.Contains(path, string(filepath.Separator)+l.name)
	}
	hasSaid := func(words string) bool {
		return slices.ContainsFunc(l.history, func(entry string) bool {
			return strings.Contains(entry, words) && strings.Contains(entry, string(filepath.Separator)+l.name)
		})
	}
	// With no sign of a rotation to a name such as app-1.log, the job goes by its paths, and warns.
	leftOut, tookForNew := hasSaid("read only if the paths match it"), hasSaid("it is read as a new file")
	for _, line := range l.lines {
		since, isDestroyed := l.destroyed[line]
		switch n := l.published[line]; {
		case n > 1 && !tookForNew:
			l.Errorf("%s was published %d times", line, n)
		case leftOut:
			continue
		case n == 0 && !isDestroyed:
			l.Errorf("%s is missing, though a file has it", line)
		case n == 0 && since >= 0 && !slices.ContainsFunc(l.history[since:], warnsOfLoss):
			l.Errorf("%s was lost in silence", line)
		default:
			continue
		}
		return
	}
	for line := range l.published {
		if strings.HasPrefix(line, l.name) && !slices.Contains(l.lines, line) || len(line) < len("app000") {
			l.Errorf("%q was never written", line)
		}
	}
}
