package lsp

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/textproto"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"
)

// The client frames and decodes by itself, so that it shares no mistake with the server's library.
type client struct {
	t        *testing.T
	requests io.WriteCloser
	messages chan message
	ended    chan error // with the result of Serve
	lastID   int
	version  int
	// published has the latest diagnostics that have been read, by URI.
	published map[string][]diagnostic
	logged    []string
}

type (
	object  = map[string]any
	message struct {
		ID             *int
		Method         string
		Params, Result json.RawMessage
		Error          *struct{ Code int }
	}
	position struct {
		Line      int `json:"line"`
		Character int `json:"character"`
	}
	textRange struct{ Start, End position }
	location  struct {
		URI   string
		Range textRange
	}
	diagnostic struct {
		Range              textRange
		Severity           int
		Message            string
		RelatedInformation []struct{ Location location }
	}
	textEdit struct {
		Range   textRange
		NewText string
	}
)

func newClient(t *testing.T, requests io.WriteCloser, replies io.Reader) *client {
	c := &client{t: t, requests: requests, messages: make(chan message, 256), published: map[string][]diagnostic{}}
	go func() {
		defer close(c.messages)
		r := textproto.NewReader(bufio.NewReader(replies))
		for {
			header, err := r.ReadMIMEHeader()
			if err != nil {
				return
			}
			length, _ := strconv.Atoi(header.Get("Content-Length"))
			body := make([]byte, length)
			var m message
			if _, err := io.ReadFull(r.R, body); err != nil || json.Unmarshal(body, &m) != nil {
				return
			}
			c.messages <- m
		}
	}()
	return c
}

func connect(t *testing.T) *client {
	in, requests := io.Pipe()
	replies, out := io.Pipe()
	c := newClient(t, requests, replies)
	c.ended = make(chan error, 1)
	go func() {
		c.ended <- Serve(t.Context(), in, out)
		close(c.ended)
		_, _ = in.Close(), out.Close()
	}()
	t.Cleanup(func() {
		_ = requests.Close()
		if err := <-c.ended; err != nil && !errors.Is(err, errNoShutdown) && !errors.Is(err, context.Canceled) {
			t.Error(err)
		}
	})
	return c
}

func start(t *testing.T) *client {
	c := connect(t)
	c.initialize("markdown")
	return c
}

func (c *client) initialize(hoverFormat string) {
	hover := object{"hover": object{"contentFormat": []string{hoverFormat}}}
	call[object](c, "initialize", object{"processId": nil, "rootUri": nil, "capabilities": object{"textDocument": hover}})
	c.notify("initialized", object{})
}

func (c *client) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *client) sendRaw(body string) {
	_, err := fmt.Fprintf(c.requests, "Content-Length: %d\r\n\r\n%s", len(body), body)
	c.must(err)
}

func (c *client) send(m, params object) {
	if m["jsonrpc"] = "2.0"; params != nil {
		m["params"] = params
	}
	body, err := json.Marshal(m)
	c.must(err)
	c.sendRaw(string(body))
}

func (c *client) notify(method string, params object) { c.send(object{"method": method}, params) }

func (c *client) next() message {
	c.t.Helper()
	m, ok := <-c.messages
	if !ok {
		c.t.Fatal("the server's output has ended or is malformed")
	}
	var params struct {
		URI, Message string
		Diagnostics  []diagnostic
	}
	if m.Method != "" {
		c.must(json.Unmarshal(m.Params, &params))
	}
	switch m.Method {
	case "window/logMessage":
		c.logged = append(c.logged, params.Message)
	case "textDocument/publishDiagnostics":
		if params.Diagnostics == nil {
			c.t.Fatalf("no list of diagnostics in %s", m.Params)
		}
		c.published[params.URI] = params.Diagnostics
	}
	return m
}

func (c *client) request(method string, params object) message {
	c.t.Helper()
	c.lastID++
	c.send(object{"id": c.lastID, "method": method}, params)
	for {
		if m := c.next(); m.ID != nil && *m.ID == c.lastID {
			return m
		}
	}
}

func call[R any](c *client, method string, params object) (result R) {
	c.t.Helper()
	m := c.request(method, params)
	if m.Error != nil {
		c.t.Fatalf("%s failed with code %d", method, m.Error.Code)
	}
	c.must(json.Unmarshal(m.Result, &result))
	return result
}

func document(uri string) object { return object{"textDocument": object{"uri": uri}} }

func (c *client) open(uri, text string) {
	c.notify("textDocument/didOpen", object{"textDocument": object{"uri": uri, "languageId": "topo", "version": 0, "text": text}})
}

func (c *client) change(uri, text string) {
	c.version++
	c.notify("textDocument/didChange", object{"textDocument": object{"uri": uri, "version": c.version}, "contentChanges": []object{{"text": text}}})
}

// diagnostics relies on messages being answered in order.
func (c *client) diagnostics(uri string) []diagnostic {
	c.t.Helper()
	c.request("$/unknown", nil)
	diags, ok := c.published[uri]
	if !ok {
		c.t.Fatalf("nothing was published for %s, only for %v", uri, c.published)
	}
	return diags
}

const untitled = "untitled:Untitled-1"

// openAt opens a text in which "‸" marks the cursor, and returns a request's parameters.
func (c *client) openAt(uri, marked string) object {
	c.open(uri, unmarked(marked))
	return object{"textDocument": object{"uri": uri}, "position": positionOf(marked, "‸")}
}

var unmarked = strings.NewReplacer("‸", "", "«", "", "»", "").Replace

func units(s string) []uint16 { return utf16.Encode([]rune(s)) }

func positionOf(marked, mark string) position {
	before, _, _ := strings.Cut(marked, mark)
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(unmarked(before)), "\n")
	return position{len(lines) - 1, len(units(lines[len(lines)-1]))}
}

// rangeOf returns the range between "«" and "»".
func rangeOf(marked string) textRange {
	return textRange{positionOf(marked, "«"), positionOf(marked, "»")}
}

// write saves a file, and returns its URI.
func write(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(unmarked(text)), 0o666); err != nil {
		t.Fatal(err)
	}
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}
