package file

import (
	"context"
	"errors"
	"io"
	"sync/atomic"

	"github.com/topoc-dev/topoc/runtime/connect"
	"github.com/topoc-dev/topoc/runtime/connect/file/internal/text"
)

// A pipeReader reads standard input, a named pipe or a device. It could not open
// that again where it left off, so it lasts as long as its task.
type pipeReader struct {
	input
	pipe   *text.Pipe
	primed bool // the parser has seen what is buffered
}

// leftStdin has what a run in this process took from standard input and did not emit.
var leftStdin atomic.Pointer[stdinRest]

type stdinRest struct {
	pipe *text.Pipe
	at   position
}

func (s *source) openPipe(in input) (*pipeReader, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r := s.pipes[in.name]; r != nil {
		return r, nil
	}
	if s.task.Checkpointing() {
		s.log().Warn("a pipe cannot resume from a checkpoint: after a restart, whatever it gives is read as new", "input", displayName(in.name))
	}
	r := &pipeReader{input: in}
	if in.name == text.Stdin {
		if rest := leftStdin.Swap(nil); rest != nil && rest.pipe.Reopen(s.options.text) {
			r.pipe, r.at = rest.pipe, rest.at
		}
	}
	if r.pipe == nil {
		r.pipe, r.primed = text.OpenPipe(in.name, s.options.text), true
	}
	s.pipes[in.name] = r
	return r, r.explain(r.begin(r.pipe.Reader))
}

func (s *source) closePipes() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, r := range s.pipes {
		_ = r.pipe.Close() // it was only read
		if name == text.Stdin && !r.ended {
			leftStdin.Store(&stdinRest{r.pipe, r.at})
		}
	}
	return nil
}

func (r *pipeReader) Fetch(ctx context.Context) error {
	if r.ended {
		return io.EOF
	}
	if !r.primed {
		r.primed = true
		return nil
	}
	err := r.pipe.Fill(ctx)
	if errors.Is(err, text.ErrWait) {
		return connect.ErrCaughtUp
	}
	return r.explain(err)
}

func (r *pipeReader) Wait(ctx context.Context) { r.pipe.Wait(ctx) }
func (r *pipeReader) BlocksWhenCaughtUp()      {}
func (r *pipeReader) Position() position       { return position{} }

func (r *pipeReader) Close() error {
	r.primed = false
	return nil
}
