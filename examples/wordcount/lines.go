package main

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/topoc-dev/topoc/runtime/topo"
)

// NewLines reads through a pipe, because a read of standard input cannot be
// interrupted, and a read of a pipe can.
func (app) NewLines(t *LinesTask) (topo.Spout, error) {
	paths := flag.Args()
	if len(paths) == 0 {
		paths = []string{"-"}
	}
	pipe, w := io.Pipe()
	t.OnClose(pipe.Close)
	go func() {
		var err error
		for i := t.Index(); i < len(paths) && err == nil; i += len(t.Tasks(t.Component())) {
			err = copyText(w, paths[i])
		}
		w.CloseWithError(err)
	}()

	lines, watching := bufio.NewReaderSize(pipe, 64<<10), false
	return topo.SpoutFunc(func(ctx context.Context) error {
		if !watching {
			watching = true
			context.AfterFunc(ctx, func() { _ = pipe.Close() })
		}
		line, err := lines.ReadString('\n')
		if line != "" {
			t.Out.Line.Emit(Line{Text: line})
		}
		if errors.Is(err, io.EOF) {
			return topo.ErrDone
		}
		return err
	}), nil
}

// copyText writes a file to w as UTF-8, and ends its last line.
func copyText(w io.Writer, path string) error {
	f := os.Stdin
	if path != "-" {
		var err error
		if f, err = os.Open(path); err != nil {
			return err
		}
		defer func() { _ = f.Close() }()
	}
	if _, err := io.Copy(w, transform.NewReader(f, unicode.BOMOverride(transform.Nop))); err != nil {
		return err
	}
	_, err := io.WriteString(w, "\n")
	return err
}
