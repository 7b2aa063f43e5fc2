package webhook

import (
	"errors"
	"fmt"
	"net/http"
)

// A refusal is an answer other than 200.
type refusal struct {
	status int
	cause  string
}

func (r refusal) Error() string { return r.cause }

func refuse(status int, format string, args ...any) error {
	return refusal{status, fmt.Sprintf(format, args...)}
}

var (
	errNotPost    = refuse(http.StatusMethodNotAllowed, "only POST is allowed")
	errTooSlow    = refuse(http.StatusRequestTimeout, "the body took too long to arrive")
	errFull       = refuse(http.StatusTooManyRequests, "the queue is full; send the request again later")
	errNotRunning = refuse(http.StatusServiceUnavailable, "the job is not running here; send the request again later")
	errStopped    = refuse(http.StatusServiceUnavailable, "the job stopped before the request was safe; send it again later")
	errCancelled  = refuse(http.StatusServiceUnavailable, "the request was cancelled before it was safe; send it again")
)

// writeRefusal takes an error that is no refusal for a fault of the body.
func writeRefusal(w http.ResponseWriter, err error) {
	r, ok := errors.AsType[refusal](err)
	if !ok {
		r = refusal{http.StatusBadRequest, err.Error()}
	}
	switch r.status {
	case http.StatusMethodNotAllowed:
		w.Header().Set("Allow", http.MethodPost)
	case http.StatusUnsupportedMediaType:
		w.Header().Set("Accept-Encoding", "gzip")
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	case http.StatusRequestTimeout, http.StatusRequestEntityTooLarge:
		w.Header().Set("Connection", "close") // or the server would first wait for the rest of the body
	}
	writeText(w, r.status, r.cause)
}

// writeText keeps a browser from taking the text, which may quote the body, for a page.
func writeText(w http.ResponseWriter, status int, text string) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_, _ = fmt.Fprintln(w, text) // a sender that does not hear it tries again
}
