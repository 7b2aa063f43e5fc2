package main

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/topoc-dev/topoc/runtime/connect"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func newInbox(t *topo.Task, out *topo.Emitter[Line], dir string) (topo.Spout, error) {
	config := connect.SourceConfig{Name: "inbox " + dir, Unit: connect.Bytes}
	return connect.NewSpout(t, inbox{dir, out}, config)
}

// An inbox is a folder of files that never change. A position is a byte offset.
type inbox struct {
	dir string
	out *topo.Emitter[Line]
}

func (in inbox) List(context.Context, connect.State[int64]) (connect.Listing[int64], error) {
	listing := connect.Listing[int64]{Again: 250 * time.Millisecond}
	entries, err := os.ReadDir(in.dir)
	if err != nil {
		return listing, err
	}
	for _, entry := range entries {
		if entry.IsDir() || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		info, err := entry.Info()
		if err != nil {
			return listing, err
		}
		split := connect.Split[int64]{ID: entry.Name(), Extent: connect.Extent{Size: info.Size()}}
		listing.Splits = append(listing.Splits, split)
	}
	return listing, nil
}

func (in inbox) Open(_ context.Context, split connect.Split[int64]) (connect.Reader[int64], error) {
	f, err := os.Open(filepath.Join(in.dir, split.ID))
	if err != nil {
		return nil, err
	}
	if _, err := f.Seek(split.Position, io.SeekStart); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return &reader{
		out: in.out, file: f, rest: bufio.NewReader(f),
		offset: split.Position, size: split.Extent.Size,
	}, nil
}

type reader struct {
	out          *topo.Emitter[Line]
	file         *os.File
	rest         *bufio.Reader
	fetched      []string // with their line ends
	offset, size int64
}

func (r *reader) Fetch(context.Context) error {
	for len(r.fetched) < 1000 {
		line, err := r.rest.ReadString('\n')
		if line != "" {
			r.fetched = append(r.fetched, line)
		}
		if errors.Is(err, io.EOF) && len(r.fetched) > 0 {
			break // the next Fetch says that the file has ended
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) Emit() (more bool, err error) {
	line := r.fetched[0]
	r.out.Emit(Line{Text: strings.TrimRight(line, "\r\n")})
	r.fetched, r.offset = r.fetched[1:], r.offset+int64(len(line))
	return len(r.fetched) > 0, nil
}

func (r *reader) Position() int64        { return r.offset }
func (r *reader) Extent() connect.Extent { return connect.Extent{Read: r.offset, Size: r.size} }
func (r *reader) Close() error           { return r.file.Close() }
