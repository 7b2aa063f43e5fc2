package file

import (
	"errors"
	"io"
	"os"
	"strings"
	"sync"
)

const standardOutput = "-"

// isOutputStream reports whether rows written to path cannot be read again.
func isOutputStream(path string) (bool, error) {
	if path == standardOutput || path == "/dev/stdout" || path == "/dev/stderr" || strings.HasPrefix(path, "/dev/fd/") {
		return true, nil
	}
	info, err := os.Stat(path)
	if err == nil && info.IsDir() || os.IsPathSeparator(path[len(path)-1]) {
		return false, errors.New("it is a folder")
	}
	return err == nil && !info.Mode().IsRegular(), nil
}

// An outputStream is standard output, a pipe or a device.
type outputStream struct {
	unstaged
	to     io.Writer
	opened io.Closer // nil for standard output
	turn   *streamTurn
	claim  *outputClaim
}

// A streamTurn is taken for each write, since a pipe may mix long ones.
type streamTurn struct {
	sync.Mutex
	header string // for whichever task writes next
}

// streamTurns holds a *streamTurn for each stream's path.
var streamTurns sync.Map

// openStream has the first task write the header, before any worker has a row. A
// redirection to a file with data may yet be refused as an input, so there it waits.
func (t sinkTarget) openStream() (_ *outputStream, err error) {
	turn, _ := streamTurns.LoadOrStore(t.path, new(streamTurn))
	s := &outputStream{to: os.Stdout, turn: turn.(*streamTurn), claim: t.newClaim()}
	stat := os.Stdout.Stat
	if t.path != standardOutput {
		handle, err := t.disk.open(t.path, os.O_WRONLY|os.O_APPEND)
		if err != nil {
			return nil, err
		}
		s.to, s.opened, stat = handle, handle, handle.Stat
	}
	if s.claim.stream = t.path; t.path != os.DevNull {
		err = s.claim.take()
	}
	holdsData := false
	if info, statErr := stat(); err == nil && statErr == nil && info.Mode().IsRegular() {
		holdsData, err = info.Size() > 0, keepFromInputs(t.task, t.path, info, false)
	}
	if err == nil && t.task.Index() == 0 {
		s.turn.Lock()
		s.turn.header = t.header
		s.turn.Unlock()
		if !holdsData {
			err = s.write(nil)
		}
	}
	if err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

func (s *outputStream) begin() error { return s.write(nil) }

func (s *outputStream) write(rows []byte) (err error) {
	s.turn.Lock()
	defer s.turn.Unlock()
	if s.turn.header != "" {
		rows, s.turn.header = append([]byte(s.turn.header), rows...), ""
	}
	if len(rows) > 0 {
		_, err = s.to.Write(rows)
	}
	return err
}

func (s *outputStream) close() error {
	s.claim.release()
	if s.opened == nil {
		return nil
	}
	return s.opened.Close()
}
