package webhook

import (
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/topoc-dev/topoc/runtime/connect/record"
)

// readSize is that of the buffer which each request reads through.
const readSize = 4 << 10

// A Handler passes the tuples of POST requests to the tasks of one spout in this
// process. It outlives them: make it once, and not in their constructor.
type Handler[T any] struct {
	options options
	codec   *record.JSON[T]
	queue   *queue
}

// NewHandler returns a handler that answers 503 until a task has called [Handler.Spout].
// It fails if the options do not suit T or each other.
func NewHandler[T any](opts ...Option) (*Handler[T], error) {
	o, err := newOptions(opts)
	if err != nil {
		return nil, err
	}
	codec, err := record.NewJSON[T](o.decoding)
	if err != nil {
		return nil, err
	}
	return &Handler[T]{o, codec, newQueue(o.queueRequests, o.queueBytes)}, nil
}

// ServeHTTP takes a body whole or not at all. It answers 200 once the tuples are in a
// complete checkpoint or, in a run without checkpoints, have been emitted. After 408,
// 429 or 503 the sender should try again. Any other answer says what is wrong with the request.
func (h *Handler[T]) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if tuples, err := h.serve(w, r); err != nil {
		writeRefusal(w, err)
	} else {
		writeText(w, http.StatusOK, fmt.Sprint("accepted ", tuples))
	}
}

func (h *Handler[T]) serve(w http.ResponseWriter, r *http.Request) (tuples int, err error) {
	if r.Method != http.MethodPost {
		return 0, errNotPost
	}
	isGzip, err := isGzipped(r.Header)
	if err != nil {
		return 0, err
	}
	if r.ContentLength > int64(h.options.bodySize) {
		return 0, h.tooLarge()
	}
	req, err := h.queue.admit(int(r.ContentLength))
	if err != nil {
		return 0, err
	}
	defer req.release()
	if err := h.readInTime(req, w, r, isGzip); err != nil {
		return 0, err
	}
	// The task decodes the body again. Tuples can be many times the size of their text,
	// so a queue of them would not keep to its limit.
	if err := decodeBody(h.codec, req.body, func(*T) { tuples++ }); err != nil {
		return 0, err
	}
	if err := req.submit(); err != nil {
		return 0, err
	}
	return tuples, req.await(r.Context())
}

func isGzipped(header http.Header) (bool, error) {
	switch encoding := strings.Join(header.Values("Content-Encoding"), ", "); strings.ToLower(encoding) {
	case "", "identity":
		return false, nil
	case "gzip", "x-gzip":
		return true, nil
	default:
		return false, refuse(http.StatusUnsupportedMediaType, "the Content-Encoding is %.40q; want gzip or none", encoding)
	}
}

func (h *Handler[T]) tooLarge() error {
	return refuse(http.StatusRequestEntityTooLarge, "the body is larger than the limit of %d bytes; send fewer objects in a request", h.options.bodySize)
}

// readInTime sets no deadline in advance, which would replace a shorter one of the server's.
func (h *Handler[T]) readInTime(req *request, w http.ResponseWriter, r *http.Request, isGzip bool) error {
	expired := make(chan struct{})
	timer := time.AfterFunc(h.options.readTimeout, func() {
		defer close(expired)
		// Middleware may hide the connection. The read then goes on, but holds nothing.
		req.release()
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(-time.Second))
	})
	err := h.read(req, w, cmp.Or(r.Body, io.ReadCloser(http.NoBody)), isGzip)
	if !timer.Stop() {
		<-expired
		return errTooSlow
	}
	_, isTooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case err == nil:
		return nil
	case isTooLarge:
		return h.tooLarge()
	case errors.Is(err, os.ErrDeadlineExceeded):
		return errTooSlow
	}
	return fmt.Errorf("reading the body: %w", err)
}

func (h *Handler[T]) read(req *request, w http.ResponseWriter, body io.ReadCloser, isGzip bool) error {
	limit := int64(h.options.bodySize)
	body = http.MaxBytesReader(w, body, limit)
	if isGzip {
		text, err := gzip.NewReader(body)
		if err != nil {
			return err
		}
		body = http.MaxBytesReader(w, text, limit)
	}
	_, err := io.CopyBuffer(req, body, make([]byte, readSize))
	return err
}
