package webhook_test

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/topoc-dev/topoc/runtime/connect/webhook"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/shipping"
)

const one, two = `{"id":1,"town":"a"}`, `{"id":2,"town":"b","other":[{}]}`

func TestEveryLayoutOfABody(t *testing.T) {
	for name, body := range map[string]string{
		"lines":              one + "\n" + two + "\n",
		"CRLF, blank lines":  "\r\n" + one + "\r\n \r\n" + two,
		"byte order marks":   "\uFEFF" + one + "\n\uFEFF" + two,
		"an array":           "[" + one + "," + two + "]",
		"arrays":             "[]\n[" + one + "]\n[\n" + two + "\n]",
		"nothing in between": one + two,
		"indented":           "{\n\t\"id\": 1,\n\t\"town\": \"\"\n}\n{\n\t\"town\": \"\",\n\t\"id\": \"2\"\n}",
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.start()
			wantAnswer(t, s.post(body), http.StatusOK, "accepted 2\n")
			s.awaitShipped(1, 2)
		})
	}
}

func TestABadBodyIsRefusedWhole(t *testing.T) {
	s := newSite(t)
	s.start()
	for body, words := range map[string]string{
		"":                                     "the body is empty",
		"\uFEFF \n":                            "the body is empty",
		one + "\n\n" + `{"town":"é","id":"x"}`: `line 3, column 18: field id: "x" is not`,
		"[" + one + ",\n" + `{"id":2}]`:        `line 2, column 1: field town: the key "town" is missing; name another with webhook.Key, or allow that with webhook.Optional`,
		one + "\n" + `{"id":2,"town":""` + "\n{}": "line 3, column 1, in the value that starts on line 2: not valid JSON",
		"[" + one:                      "line 1, column 21: not valid JSON: unexpected end",
		"[" + one + ",]":               "not valid JSON",
		"[" + one + one + "]":          "line 1, column 21: not valid JSON",
		"[" + one + "}":                "not valid JSON",
		one + "," + one:                "line 1, column 20: not valid JSON",
		one + "]":                      "line 1, column 20: not valid JSON",
		"[" + one + ",null]":           `line 1, column 22: "null" is not a JSON object`,
		"[[" + one + "]]":              "is not a JSON object",
		"7":                            "is not a JSON object",
		`{"id":1,"id":2,"town":""}`:    "repeats an earlier one",
		"{\"id\":1,\"town\":\"\xe9\"}": "the byte 0xE9 is not UTF-8",
		"\xff\xfe{\x00}\x00":           "the byte 0xFF is not UTF-8",
		"<html><script>":               "line 1, column 1: not valid JSON",
		strings.Repeat("[", 1<<20):     "not valid JSON",
	} {
		wantAnswer(t, s.post(body), http.StatusBadRequest, words)
	}
	cut := io.MultiReader(strings.NewReader(one), iotest.ErrReader(io.ErrUnexpectedEOF))
	wantAnswer(t, serve(s.hook, newPost(t.Context(), cut)), http.StatusBadRequest, "reading the body: unexpected EOF")
	wantAnswer(t, s.post("[]"), http.StatusOK, "accepted 0\n")
	s.post(orders(9))
	s.awaitShipped(9)
	s.awaitLoad(0, 0, 0)
}

func TestOnlyPostIsAllowed(t *testing.T) {
	w := serve(newSite(t).hook, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil))
	if wantAnswer(t, w, http.StatusMethodNotAllowed, "only POST"); w.Header().Get("Allow") != "POST" {
		t.Errorf("the headers are %v", w.Header())
	}
}

func gzipped(text string) []byte {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return b.Bytes()
}

// endless repeats its bytes.
type endless struct {
	pattern []byte
	read    int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.pattern[e.read%len(e.pattern):])
	e.read += n
	return n, nil
}

func (s *site) postEncoded(encoding string, body io.Reader) *httptest.ResponseRecorder {
	r := newPost(s.Context(), body)
	r.Header.Set("Content-Encoding", encoding)
	return serve(s.hook, r)
}

func TestEncodings(t *testing.T) {
	s := newSite(t)
	s.start()
	whole := gzipped(orders(1, 2))
	wantAnswer(t, s.postEncoded("gzip", bytes.NewReader(whole[:len(whole)-1])), http.StatusBadRequest, "unexpected EOF")
	wantAnswer(t, s.postEncoded("gzip", strings.NewReader(one)), http.StatusBadRequest, "gzip: invalid header")
	wantAnswer(t, s.postEncoded("br", strings.NewReader(one)), http.StatusUnsupportedMediaType, `"br"; want gzip or none`)
	wantAnswer(t, s.postEncoded("GZIP", bytes.NewReader(whole)), http.StatusOK, "accepted 2")
	s.awaitShipped(1, 2)
}

func TestABodyPastTheLimitIsNotReadOn(t *testing.T) {
	const limit, words = 1000, "larger than the limit of 1000 bytes"
	s := newSite(t, webhook.MaxBodySize(limit))
	s.start()
	largest := fmt.Sprintf("%*s", limit, one)
	wantAnswer(t, s.post(largest), http.StatusOK, "accepted 1")
	wantAnswer(t, s.postEncoded("gzip", bytes.NewReader(gzipped(largest))), http.StatusOK, "accepted 1")
	wantAnswer(t, s.postEncoded("gzip", bytes.NewReader(gzipped(largest+" "))), http.StatusRequestEntityTooLarge, words)

	announced := strings.NewReader(largest + " ")
	if wantAnswer(t, s.postEncoded("", announced), http.StatusRequestEntityTooLarge, words); announced.Len() <= limit {
		t.Error("a body was read though its length was known")
	}
	for encoding, pattern := range map[string][]byte{"": []byte(one), "gzip": gzipped(strings.Repeat(" ", 1<<16)), "x-gzip": gzipped("")} {
		body := &endless{pattern: pattern}
		if wantAnswer(t, s.postEncoded(encoding, body), http.StatusRequestEntityTooLarge, words); body.read > limit+1 {
			t.Errorf("%d bytes of an endless %q body were read", body.read, encoding)
		}
	}
	s.awaitLoad(0, 0, 0)
}

// A recorder hides the connection, as some middleware does.
func TestBodiesBeingReadFillTheQueueOnlyForAWhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t, webhook.MaxQueueSize(100), webhook.MaxRequests(2))
		s.start()
		var slow []*io.PipeWriter
		answers := make(chan *httptest.ResponseRecorder)
		begin := func(bytes int) {
			r, w := io.Pipe()
			go func() { answers <- serve(s.hook, newPost(t.Context(), r)) }()
			_, _ = w.Write(make([]byte, bytes))
			slow = append(slow, w)
			synctest.Wait()
		}
		begin(70)
		wantAnswer(t, s.post(orders(1, 2)), http.StatusTooManyRequests, "the queue is full")
		wantAnswer(t, s.postEncoded("", io.MultiReader(strings.NewReader(orders(3, 4)))), http.StatusTooManyRequests, "the queue is full")
		wantAnswer(t, s.post(orders(5)), http.StatusOK, "")
		begin(1)
		wantAnswer(t, s.post(orders(6)), http.StatusTooManyRequests, "the queue is full")

		time.Sleep(30 * time.Second)
		synctest.Wait()
		wantAnswer(t, s.post(orders(7, 8)), http.StatusOK, "")
		for _, w := range slow {
			_, _ = io.WriteString(w, one)
			wantAnswer(t, <-answers, http.StatusRequestTimeout, "too long")
		}
		s.awaitShipped(5, 7, 8)
		s.awaitLoad(0, 0, 0)
	})
}

func TestASenderThatStallsIsAnswered(t *testing.T) {
	for name, c := range map[string]struct {
		own, servers   time.Duration
		length, status int
	}{
		"by the handler's timeout": {time.Millisecond, 0, 50, http.StatusRequestTimeout},
		"by the server's timeout":  {time.Hour, 100 * time.Millisecond, 50, http.StatusRequestTimeout},
		"as too large":             {time.Hour, 0, 101, http.StatusRequestEntityTooLarge},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, webhook.ReadTimeout(c.own), webhook.MaxBodySize(100))
			s.start()
			server := httptest.NewUnstartedServer(s.hook)
			server.Config.ReadHeaderTimeout, server.Config.ReadTimeout = hangLimit, c.servers
			server.Start()
			defer server.Close()
			conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", server.Listener.Addr().String())
			if err != nil {
				t.Fatal(err)
			}
			defer func() { _ = conn.Close() }()
			_ = conn.SetDeadline(time.Now().Add(hangLimit))
			_, _ = fmt.Fprintf(conn, "POST / HTTP/1.1\r\nHost: test\r\nContent-Length: %d\r\n\r\n%s", c.length, one)
			answer, err := http.ReadResponse(bufio.NewReader(conn), nil)
			if err != nil {
				t.Fatal(err)
			}
			if _ = answer.Body.Close(); answer.StatusCode != c.status {
				t.Errorf("got %s, want %d", answer.Status, c.status)
			}
		})
	}
}

func TestOptionsOfDecoding(t *testing.T) {
	s := newSite(t, webhook.Key("id", "number"), webhook.Optional("town"), webhook.Option{})
	s.start()
	wantAnswer(t, s.post(`{"number":4}`), http.StatusOK, "")
	s.awaitShipped(4)
}

func TestBadOptionsAreRefused(t *testing.T) {
	for words, opts := range map[string][]webhook.Option{
		"webhook.MaxBodySize(0): want more than 0":       {webhook.MaxBodySize(0)},
		"webhook.CheckpointPause(-1s): want more than 0": {webhook.CheckpointPause(-time.Second)},
		"would never fit webhook.MaxQueueSize(1)":        {webhook.MaxBodySize(2), webhook.MaxQueueSize(1)},
		`webhook.TimeLayout("soon")`:                     {webhook.TimeLayout("soon")},
		"colour":                                         {webhook.Optional("colour")},
	} {
		if _, err := webhook.NewHandler[shipping.Order](opts...); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("error %v does not say %q", err, words)
		}
	}
}
