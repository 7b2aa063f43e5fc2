package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/topoc-dev/topoc/runtime/internal/engine"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// A sequence is the spout that reads its inputs to their ends, one after another.
type sequence struct {
	*reading
	inputs []*input // those left
}

func newSequence(r *reading, patterns []pattern, s share) (topo.Spout, error) {
	matches := expand(patterns)
	positions, unnamed := pairPositions(matches, s.positions)
	q := &sequence{reading: r}
	var total int64
	for _, m := range matches {
		if !s.has(m) {
			continue
		}
		in := r.newInput(m, positions[m.path])
		total += m.stamp().Size
		if !m.pipe {
			r.saved = append(r.saved, &in.saved)
		}
		if in.at.Finished && in.at.Stamp == m.stamp() {
			r.progress.Add(in.at.Size)
		} else {
			q.inputs = append(q.inputs, in)
		}
	}
	if s.hasTurn(0) {
		if err := q.keepUnnamed(unnamed); err != nil {
			return nil, err
		}
	}
	if slices.ContainsFunc(q.inputs, func(in *input) bool { return in.pipe }) {
		total = -1
	}
	r.task.SetProgress(func() engine.Progress { return engine.Progress{Done: r.progress.Load(), Total: total} })
	r.task.OnClose(func() error {
		for _, in := range q.inputs {
			in.close()
		}
		return nil
	})
	return q, nil
}

// pairPositions finds the positions of the matches, by path, and returns the
// others too. A file that was only moved is known by its size and time.
func pairPositions(matches []match, all []position) (paired map[string]position, unnamed []position) {
	known := map[string]bool{}
	for _, p := range all {
		known[p.Path] = true
	}
	named := map[string]bool{}
	var fresh []match
	for _, m := range matches {
		named[m.path] = !m.pipe
		if !known[m.path] && !m.pipe {
			fresh = append(fresh, m)
		}
	}
	paired = map[string]position{}
	for _, p := range all {
		if named[p.Path] {
			paired[p.Path] = p
			continue
		}
		if p.Offset == 0 {
			continue
		}
		i := slices.IndexFunc(fresh, func(m match) bool { return m.stamp() == p.Stamp })
		if i < 0 || !isGoneOr(p.Path, fresh[i].info) {
			unnamed = append(unnamed, p)
			continue
		}
		p.Modified = 0 // so that its text is checked
		paired[fresh[i].path] = p
		fresh = slices.Delete(fresh, i, i+1)
	}
	return paired, unnamed
}

// isGoneOr reports whether path names nothing, or else the given file.
func isGoneOr(path string, file fs.FileInfo) bool {
	info, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist) || err == nil && os.SameFile(info, file)
}

// keepUnnamed keeps the positions of files that are no longer among the inputs,
// in case they come back.
func (q *sequence) keepUnnamed(positions []position) error {
	for _, p := range positions {
		if !p.Finished {
			if isGoneOr(p.Path, nil) {
				return fmt.Errorf("%s is gone, and the checkpoint has read it only up to line %d", p.Path, p.Lines)
			}
			q.log().Warn("a file that was partly read is no longer among the inputs", "file", p.Path, "lines", p.Lines)
		}
		q.saved = append(q.saved, &p)
	}
	return nil
}

func (q *sequence) Next(ctx context.Context) error {
	if len(q.inputs) == 0 {
		q.task.BeginStep()
		q.ended = true
		return topo.ErrDone
	}
	in := q.inputs[0]
	if in.text == nil {
		if err := in.open(ctx); err != nil {
			return in.explain(err)
		}
	}
	err := in.step(ctx)
	if in.at.Finished {
		q.inputs = q.inputs[1:]
	}
	return in.explain(err)
}
