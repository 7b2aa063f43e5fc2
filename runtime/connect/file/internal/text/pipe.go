package text

import (
	"context"
	"errors"
	"os"
	"sync/atomic"
	"syscall"
	"time"
)

// Stdin is the path of standard input.
const Stdin = "-"

// pollTime is how long a wait for a pipe goes on after Close.
const pollTime = 50 * time.Millisecond

var errCutGzip = errors.New("an earlier run stopped in the middle of the gzip data")

// A Pipe is the reader of standard input, a named pipe or a device.
type Pipe struct {
	*Reader
	source *pipeSource
}

// OpenPipe does no I/O. Opening and reading a pipe cannot be interrupted, so
// goroutines do it, and only on demand.
func OpenPipe(path string, config Config) *Pipe {
	s := &pipeSource{path: path, poll: config.Follow}
	if s.decoder = newDecoder(s, config.Encoding); path == Stdin {
		s.file.Store(os.Stdin)
	}
	return &Pipe{&Reader{config: config, source: s}, s}
}

// Reopen has standard input go on after Close, with all that was not accepted. It
// reports false if the program has replaced [os.Stdin] meanwhile.
func (p *Pipe) Reopen(config Config) bool {
	p.Rewind()
	p.config.Limit, p.config.Follow, p.source.poll = config.Limit, config.Follow, config.Follow
	return p.source.file.Load() == os.Stdin
}

// Wait follows [ErrWait], and blocks until there may be more, or ctx ends.
func (p *Pipe) Wait(ctx context.Context) {
	if r := p.source.request; r != nil {
		select {
		case <-r.done:
		case <-ctx.Done():
		}
	}
}

type pipeSource struct {
	path    string
	poll    bool // return ErrWait rather than block
	file    atomic.Pointer[os.File]
	decoder *decoder
	ctx     context.Context // of the read in progress
	request *request        // nil once its bytes have been taken
	buffer  [chunkSize]byte
}

// A request is one read from the pipe, on a goroutine of its own.
type request struct {
	cancelled atomic.Bool
	done      chan struct{} // nil once Close has seen it closed
	data      []byte
	err       error
}

func (s *pipeSource) encoding() string { return s.decoder.encoding.name }

func (s *pipeSource) read(ctx context.Context, p []byte) (int, error) {
	s.ctx = ctx
	n, err := s.decoder.Read(p)
	if errors.Is(err, errCutGzip) && ctx.Err() != nil {
		return n, ctx.Err()
	}
	return n, err
}

// Read gives the decoder the pipe's bytes.
func (s *pipeSource) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil {
		if s.request == nil {
			s.request = &request{done: make(chan struct{})}
			go s.serve(s.request, s.request.done)
		}
		r := s.request
		if err := s.await(r); err != nil {
			return 0, err
		}
		n = copy(p, r.data)
		if r.data = r.data[n:]; len(r.data) == 0 {
			s.request, err = nil, r.err
		}
	}
	return n, err
}

func (s *pipeSource) await(r *request) error {
	if r.done == nil {
		return nil
	}
	// A gzip reader cannot go on after an error.
	if s.poll && !s.decoder.compressed {
		select {
		case <-r.done:
			return nil
		default:
			return ErrWait
		}
	}
	select {
	case <-r.done:
		return nil
	case <-s.ctx.Done():
		if s.decoder.compressed {
			return errCutGzip
		}
		return s.ctx.Err()
	}
}

func (s *pipeSource) serve(r *request, done chan<- struct{}) {
	defer close(done)
	f := s.file.Load()
	if f == nil {
		if f, r.err = os.Open(s.path); r.err != nil {
			return
		}
		if s.file.Store(f); r.cancelled.Load() {
			_ = f.Close()
			return
		}
	}
	for ready := s.path != Stdin; !r.cancelled.Load(); {
		if ready {
			n, err := f.Read(s.buffer[:])
			r.data, r.err = s.buffer[:n], err
			return
		}
		// Standard input cannot be closed to end a read, so none begins until it has input.
		ready = isReadable(f, pollTime)
	}
}

func (s *pipeSource) Close() error {
	r := s.request
	if r != nil {
		r.cancelled.Store(true)
	}
	switch f := s.file.Load(); {
	case s.path != Stdin && f != nil:
		return f.Close()
	case r == nil || r.done == nil:
	case s.path == Stdin:
		select {
		case <-r.done:
			r.done = nil
		case <-time.After(4 * pollTime): // in a read, whose bytes are kept for Reopen
		}
	default:
		// Opening a named pipe waits for a writer, so be one for a moment.
		if info, err := os.Stat(s.path); err == nil && info.Mode()&os.ModeNamedPipe != 0 {
			if w, err := os.OpenFile(s.path, os.O_WRONLY|syscall.O_NONBLOCK, 0); err == nil {
				return w.Close()
			}
		}
	}
	return nil
}
