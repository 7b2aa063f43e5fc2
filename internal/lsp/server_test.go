package lsp

import (
	"errors"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestRequestsInEachPhase(t *testing.T) {
	c := connect(t)
	refused := func(method string, params object, code int) {
		t.Helper()
		if m := c.request(method, params); m.Error == nil || m.Error.Code != code {
			t.Errorf("%s gave %s, %+v; want code %d", method, m.Result, m.Error, code)
		}
	}
	c.open(untitled, "ignored before initialize")
	refused("textDocument/hover", document(untitled), -32002)
	c.initialize("markdown")
	refused("initialize", object{}, -32600)
	refused("textDocument/rename", object{}, -32601)
	refused("textDocument/formatting", document(untitled), -32602)
	refused("textDocument/hover", object{"position": "here"}, -32602)

	c.sendRaw(`{"jsonrpc":`)
	if m := c.next(); m.Error == nil || m.Error.Code != -32700 || m.ID != nil {
		t.Errorf("malformed JSON gave %+v", m)
	}
	c.change(untitled, "")
	if m := c.request("shutdown", nil); string(m.Result) != "null" {
		t.Errorf("shutdown gave %s", m.Result)
	}
	if len(c.logged) != 1 || !strings.Contains(c.logged[0], "is not open") {
		t.Errorf("a change to a closed document logged %q", c.logged)
	}
	refused("textDocument/hover", document(untitled), -32600)
	c.notify("exit", nil)
	c.must(<-c.ended)
}

func TestDisorderlyEnds(t *testing.T) {
	for input, want := range map[string]string{
		"":                            "without a shutdown",
		"hello\r\n\r\n":               "cannot read",
		"Content-Length: 9\r\n\r\n{}": "cannot read",
	} {
		if err := Serve(t.Context(), strings.NewReader(input), io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", input, err, want)
		}
	}
}

func TestCommand(t *testing.T) {
	binary := filepath.Join(t.TempDir(), "topoc.exe")
	if out, err := exec.Command("go", "build", "-o", binary, "../../cmd/topoc").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for shutdown, want := range map[bool]int{true: 0, false: 1} {
		cmd := exec.CommandContext(t.Context(), binary, "lsp", "--stdio")
		requests, inErr := cmd.StdinPipe()
		replies, outErr := cmd.StdoutPipe()
		if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
			t.Fatal(err)
		}
		c := newClient(t, requests, replies)
		c.initialize("markdown")
		c.open(untitled, unmarked(misspelt))
		if got := c.diagnostics(untitled); len(got) != 1 || got[0].Range != rangeOf(misspelt) {
			t.Errorf("diagnostics: %+v", got)
		}
		if shutdown {
			c.request("shutdown", nil)
		}
		c.notify("exit", nil)
		if err := cmd.Wait(); cmd.ProcessState.ExitCode() != want {
			t.Errorf("with shutdown %v the command ended with %v, want code %d", shutdown, err, want)
		}
	}
}
