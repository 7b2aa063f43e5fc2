package file

import (
	"fmt"
	"regexp"
	"strconv"
)

// A split's id is the path where its file was first seen, and a serial if that is taken or may
// have been. Tuples of equal event time go by these ids. So with watermarks the serial follows
// a space, which sorts before the rest of a longer name, and has a fixed width and only rises,
// so that a log sorts before its successor.
const timedID = "%s #%012d"

var (
	timedSerial = regexp.MustCompile(` #\d{12}$`)
	plainSerial = regexp.MustCompile(`#\d+(\.\d+)?$`) // the longer form is from Migrate
)

func cutSerial(id string) (path string, serial int, ok bool) {
	at := len(id) - len(" #") - 12
	if at < 0 || !timedSerial.MatchString(id[at:]) {
		return id, 0, false
	}
	serial, err := strconv.Atoi(id[at+len(" #"):])
	return id[:at], serial, err == nil
}

// newID does not use an id again that has been forgotten in this run, since a checkpoint may
// still catch it, and would keep only one.
func (l *ledger) newID(path string) string {
	id := path
	// The bare path would sort before a known file that had it earlier.
	mayBeBare := l.listings == 0 && (!l.isTimed || l.serial == 0)
	for isFree := mayBeBare && l.byID[id] == nil; !isFree; isFree = l.byID[id] == nil {
		if l.serial++; l.isTimed {
			id = fmt.Sprintf(timedID, path, l.serial)
		} else {
			id = path + "#" + strconv.Itoa(l.serial)
		}
	}
	return id
}

// renumber replaces an id from a run without watermarks, which may not sort as its path does.
// It is for a track that the first listing has, and so hands its position to the new split.
func (l *ledger) renumber(t *track) {
	if !l.isTimed || t.fresh || t.id == t.where.origin || t.id == t.where.path {
		return
	}
	_, _, isSorted := cutSerial(t.id)
	if at := plainSerial.FindStringIndex(t.id); at != nil && !isSorted && t.where.phase != piped {
		l.forget = append(l.forget, t.id)
		t.id = l.newID(t.id[:at[0]])
		l.byID[t.id] = t
	}
}
