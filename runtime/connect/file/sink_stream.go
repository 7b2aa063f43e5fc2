package file

import (
	"errors"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/topoc-dev/topoc/runtime/topo"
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
	to     io.Writer
	opened io.Closer   // nil for standard output
	turn   *sync.Mutex // a pipe may mix long writes
	claim  *outputClaim
}

// streamTurns holds a *sync.Mutex for each stream's path.
var streamTurns sync.Map

// openStream gives the header to the first task, which is constructed before
// any row is written.
func (t sinkTarget) openStream() (_ rowWriter, header string, err error) {
	turn, _ := streamTurns.LoadOrStore(t.path, new(sync.Mutex))
	s := &outputStream{
		to: os.Stdout, turn: turn.(*sync.Mutex),
		claim: &outputClaim{task: (*topo.Task)(t.task), stream: t.path},
	}
	if t.path != os.DevNull {
		if err := s.claim.take(); err != nil {
			return nil, "", err
		}
	}
	if t.path != standardOutput {
		handle, err := t.disk.open(t.path, os.O_WRONLY|os.O_APPEND)
		if err != nil {
			s.claim.release()
			return nil, "", err
		}
		s.to, s.opened = handle, handle
	}
	if t.task.Index() > 0 {
		return s, "", nil
	}
	return s, t.header, nil
}

func (s *outputStream) write(rows []byte) error {
	s.turn.Lock()
	defer s.turn.Unlock()
	_, err := s.to.Write(rows)
	return err
}

func (s *outputStream) close() error {
	s.claim.release()
	if s.opened == nil {
		return nil
	}
	return s.opened.Close()
}
