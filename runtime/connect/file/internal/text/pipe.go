package text

import (
	"context"
	"os"
	"sync/atomic"
	"syscall"
)

// Stdin is the path of standard input.
const Stdin = "-"

// OpenPipe returns a reader of standard input, a named pipe or a device. Opening
// and reading those cannot be interrupted, so a goroutine does it, a chunk at a time.
func OpenPipe(path string, config Config) *Reader {
	ctx, cancel := context.WithCancel(context.Background())
	s := &pipeSource{path: path, poll: config.Follow, chunks: make(chan chunk, 1), cancel: cancel}
	go s.pump(ctx, config.Encoding)
	return &Reader{config: config, source: s}
}

type chunk struct {
	text     []byte
	encoding string
	err      error
}

type pipeSource struct {
	path    string
	poll    bool
	chunks  chan chunk
	cancel  context.CancelFunc
	opened  atomic.Bool
	decoded string // the name of the encoding
}

func (s *pipeSource) pump(ctx context.Context, encoding Encoding) {
	f := os.Stdin
	if s.path != Stdin {
		var err error
		if f, err = os.Open(s.path); err != nil {
			s.chunks <- chunk{err: err}
			return
		}
		s.opened.Store(true)
		context.AfterFunc(ctx, func() { _ = f.Close() })
	}
	d := newDecoder(f, encoding)
	var buffers [3][chunkSize]byte // being filled, in the channel, and being copied
	for i := 0; ; i = (i + 1) % len(buffers) {
		n, err := d.Read(buffers[i][:])
		select {
		case s.chunks <- chunk{buffers[i][:n], d.encoding.name, err}:
		case <-ctx.Done():
			return
		}
		if err != nil {
			return
		}
	}
}

func (s *pipeSource) read(ctx context.Context, p []byte) (int, error) {
	if s.poll && len(s.chunks) == 0 {
		return 0, ErrWait
	}
	select {
	case c := <-s.chunks:
		s.decoded = c.encoding
		return copy(p, c.text), c.err
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

func (s *pipeSource) encoding() string { return s.decoded }

func (s *pipeSource) Close() error {
	s.cancel()
	if s.path == Stdin || s.opened.Load() {
		return nil
	}
	// Opening a named pipe waits for a writer, so be one for a moment.
	if info, err := os.Stat(s.path); err == nil && info.Mode()&os.ModeNamedPipe != 0 {
		if w, err := os.OpenFile(s.path, os.O_WRONLY|syscall.O_NONBLOCK, 0); err == nil {
			return w.Close()
		}
	}
	return nil
}
