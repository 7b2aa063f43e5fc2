package file

import (
	"maps"
	"path/filepath"
	"slices"
)

// A share decides which files are a task's. Every task comes to the same answer
// from the names and the checkpoint alone, so a file that appears while the tasks
// start cannot shift the others.
type share struct {
	index     int
	readers   []int      // the indexes of the tasks that get files
	positions []position // restored, of all tasks
}

func newShare(index, tasks int, restored map[int]spoutState) share {
	s := share{index: index}
	for _, i := range slices.Sorted(maps.Keys(restored)) {
		s.positions = append(s.positions, restored[i].Files...)
	}
	var all []int
	for i := range tasks {
		all = append(all, i)
		if !restored[i].hasEnded(tasks) {
			s.readers = append(s.readers, i)
		}
	}
	if len(s.readers) == 0 {
		s.readers = all
	}
	return s
}

// has reports whether a file is this task's.
func (s share) has(m match) bool {
	if m.literal >= 0 {
		return s.hasTurn(uint32(m.literal))
	}
	return s.hasName(filepath.Base(filepath.Dir(m.path)) + "/" + filepath.Base(m.path))
}

// hasTurn reports whether the nth of a list is this task's.
func (s share) hasTurn(n uint32) bool { return s.readers[n%uint32(len(s.readers))] == s.index }

// hasName reports whether a name is this task's. It adds up letters and numbers,
// so that names in a series take turns, which a real hash would not make them do.
func (s share) hasName(name string) bool {
	var sum, number uint32
	for _, c := range name {
		if isDigit(c) {
			number = 10*number + uint32(c-'0')
		} else {
			sum, number = sum+number+uint32(c), 0
		}
	}
	return s.hasTurn(sum + number)
}

func isDigit(c rune) bool { return '0' <= c && c <= '9' }
