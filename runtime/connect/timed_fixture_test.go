package connect_test

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/topoc-dev/topoc/runtime/connect"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/timedlines"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// An archive is a broker whose records are timed lines.
type archive struct {
	*broker
	lines map[string][]string
	// reread is the time that opening takes for each record before the position, as with gzip.
	reread  time.Duration
	skipped int // those records
}

func newArchive() *archive {
	a := &archive{broker: newBroker(), lines: map[string][]string{}}
	a.batch = 500
	return a
}

func followedArchive() *archive {
	a := newArchive()
	a.following()
	return a
}

func (a *archive) put(log string, lines ...string) {
	a.locked(func() { a.lines[log] = append(a.lines[log], lines...) })
	a.add(log, len(lines))
}

// overlapping adds logs that all span the same time.
func (a *archive) overlapping(logs, records int) {
	for i := range logs {
		a.put(fmt.Sprintf("%03d", i), timedlines.Lines(i, logs, records, "x")...)
	}
}

func (a *archive) expect(lag time.Duration) timedlines.Result {
	var splits [][]string
	for _, log := range slices.Sorted(maps.Keys(a.lines)) {
		splits = append(splits, a.lines[log])
	}
	return timedlines.Expect(lag, splits...)
}

func (a *archive) job() *timedlines.Job {
	return &timedlines.Job{Spout: func(t *topo.Task, emit func(string)) (topo.Spout, error) {
		return connect.NewSpout(t, archiveSource{&logSource{a.broker, t.Index(), emit}, a}, a.config)
	}}
}

type archiveSource struct {
	*logSource
	archive *archive
}

func (s archiveSource) Open(ctx context.Context, split connect.Split[int]) (connect.Reader[int], error) {
	if s.archive.reread > 0 && split.Position > 0 {
		s.locked(func() { s.archive.skipped += split.Position })
		time.Sleep(time.Duration(split.Position) * s.archive.reread)
	}
	r, err := s.logSource.Open(ctx, split)
	return archiveReader{r.(*logReader), s.archive}, err
}

type archiveReader struct {
	*logReader
	archive *archive
}

func (r archiveReader) Emit() (bool, error) {
	var line string
	r.locked(func() { line = r.archive.lines[r.log][r.position] })
	r.emit(line)
	r.position++
	return r.position < r.fetched, nil
}

// atEndOf has a log's fetches end in another way, once they have nothing more.
func (a *archive) atEndOf(name string, end func(context.Context) error) {
	a.onFetch = func(ctx context.Context, log string, position int) error {
		var size int
		if a.locked(func() { size = a.sizes[log] }); log == name && position == size {
			return end(ctx)
		}
		return nil
	}
}

// leaveOut takes a split from a listing.
func leaveOut(l *connect.Listing[int], id string) {
	l.Splits = slices.DeleteFunc(l.Splits, func(s connect.Split[int]) bool { return s.ID == id })
}

var errOutage = connect.Transient(io.ErrUnexpectedEOF)
