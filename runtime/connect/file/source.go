package file

import (
	"context"
	"io"
	"log/slog"
	"sync"

	"github.com/topoc-dev/topoc/runtime/connect"
	"github.com/topoc-dev/topoc/runtime/connect/file/internal/text"
	"github.com/topoc-dev/topoc/runtime/topo"
)

const (
	// maxFollowed bounds the files that a task keeps open, each of which is polled.
	maxFollowed = 1024
	// maxMerged bounds those that it merges by event time, each of which has a buffer.
	maxMerged = 256
)

// A source is the files and pipes of one spout, as one task sees them. Each is a split.
type source struct {
	task    *topo.Task
	options *readOptions
	format  format
	paths   *paths
	claim   *inputClaim
	ledger  *ledger // from the first listing
	isTimed bool

	mu    sync.Mutex
	pipes map[string]*pipeReader // by path
}

// newSpout returns the spout that reads this task's share of the named files.
func newSpout(t *topo.Task, names []string, options *readOptions, f format) (topo.Spout, error) {
	paths, err := parsePaths(names)
	if err != nil {
		return nil, err
	}
	s := &source{task: t, options: options, format: f, paths: paths, isTimed: connect.IsTimed(t), pipes: map[string]*pipeReader{}}
	if s.claim, err = claimInputs(t, paths); err != nil {
		return nil, err
	}
	t.OnClose(s.closePipes)
	config := connect.SourceConfig{Name: "file positions", Unit: connect.Bytes, MaxOpen: 1}
	// The rest of the limit is for other spouts, sinks and connections.
	allowed := max(text.OpenLimit()/4/len(t.Tasks(t.Component())), 1)
	if options.text.Follow = options.text.Follow && !paths.onlyPipes(); options.text.Follow {
		config.MaxOpen = min(allowed, maxFollowed)
	} else if s.isTimed {
		config.MaxOpen = min(allowed+1, maxMerged) // a pipe that blocks must leave a place
	}
	return connect.NewSpout(t, s, config)
}

func (s *source) log() *slog.Logger { return s.task.Logger() }

func (s *source) List(ctx context.Context, state connect.State[position]) (listing connect.Listing[position], err error) {
	known := state.Known
	if s.ledger == nil {
		if s.ledger, err = newLedger(s, known); err != nil {
			return listing, err
		}
	}
	if s.options.text.Follow {
		return s.ledger.follow(ctx, known)
	}
	return s.ledger.listOnce(ctx)
}

func (s *source) Open(_ context.Context, split connect.Split[position]) (connect.Reader[position], error) {
	where, err := parseLocation(split.Location)
	if err != nil {
		return nil, err
	}
	in := input{source: s, name: where.name, at: split.Position}
	if where.phase == piped {
		return s.openPipe(in)
	}
	r := fileReader{input: in, where: where, listed: stampIn(split.Revision), extent: split.Extent}
	switch {
	case where.phase == noFile:
		return noReader{in.at}, nil
	case r.at.Copy:
		r.at.Round, r.at.Missing = where.round, where.phase == gone
		return noReader{r.at}, nil
	case s.options.text.Follow:
		return &tail{fileReader: r}, nil
	case r.at.Finished && r.at.Holds(r.listed) && !r.at.Skipped:
		return noReader{r.at}, nil
	}
	return &r, nil
}

// A noReader is for a split that has nothing to read.
type noReader struct{ at position }

func (noReader) Fetch(context.Context) error { return io.EOF }
func (noReader) Emit() (bool, error)         { return false, nil }
func (r noReader) Position() position        { return r.at }
func (noReader) Close() error                { return nil }
