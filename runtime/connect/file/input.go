package file

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"sync/atomic"

	"github.com/topoc-dev/topoc/runtime/connect/file/internal/text"
	"github.com/topoc-dev/topoc/runtime/internal/engine"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// recordsPerStep is small, because a checkpoint or a stop waits for a step, and
// each record may wait for a slow bolt.
const recordsPerStep = 16

// A position is how far a file has been read. It is stored in checkpoints.
type position struct {
	Path string `json:"path"` // absolute
	text.Mark
	Finished bool       `json:"finished,omitempty"`
	Origin   string     `json:"origin,omitempty"` // its path before it was rotated
	CSV      csvLayout  `json:"csv,omitzero"`
	JSON     jsonLayout `json:"json,omitzero"`
}

// spoutState is one task's part of a checkpoint.
type spoutState struct {
	Tasks int        `json:"tasks"`
	Ended bool       `json:"ended,omitempty"`
	Files []position `json:"files"`
}

// hasEnded reports whether the engine leaves the task ended, which it does unless
// the number of tasks has changed.
func (s spoutState) hasEnded(tasks int) bool { return s.Ended && s.Tasks == tasks }

// A parser handles the next record of an input, or returns what
// [text.Reader.Line] did.
type parser func() error

// A format makes the parser of an input that has just been opened.
type format func(*input) (parser, error)

// A reading is what the inputs of one task share.
type reading struct {
	task     *engine.Task
	options  *readOptions
	format   format
	progress atomic.Int64

	// A checkpoint may read these whenever no step has begun.
	saved []*position
	ended bool
}

// newSpout returns the spout that reads this task's share of paths.
func newSpout(t *topo.Task, paths []string, options *readOptions, f format) (topo.Spout, error) {
	r := &reading{task: (*engine.Task)(t), options: options, format: f}
	tasks := len(t.Tasks(t.Component()))
	restored, err := engine.KeepState(r.task, "file positions", func() spoutState {
		state := spoutState{Tasks: tasks, Ended: r.ended}
		for _, p := range r.saved {
			state.Files = append(state.Files, *p)
		}
		return state
	})
	if err != nil {
		return nil, err
	}
	s := newShare(t.Index(), tasks, restored)
	r.ended = restored[t.Index()].hasEnded(tasks)
	patterns, err := parsePatterns(paths, options.text.Follow && len(restored) > 0)
	if err != nil {
		return nil, err
	}
	if t.Index() == 0 {
		if _, repeats := expandWithRepeats(patterns); len(repeats) > 0 {
			r.log().Warn("a file that is named more than once is read only once", "file", displayName(repeats[0].name), "repeats", len(repeats))
		}
	}
	if options.text.Follow && !onlyPipes(patterns) {
		return newFollower(r, patterns, s)
	}
	options.text.Follow = false
	return newSequence(r, patterns, s)
}

func (r *reading) log() *slog.Logger { return r.task.Logger() }

// An input is a file or a pipe.
type input struct {
	*reading
	name  string // for messages
	pipe  bool
	at    position
	saved position // at, as of the last step

	text    *text.Reader // nil while it is closed
	file    *text.File   // nil for a pipe too
	parse   parser
	starved bool // the buffer has no whole record
}

func (r *reading) newInput(m match, at position) *input {
	at.Path = m.path
	if m.pipe && r.task.Checkpointing() {
		r.log().Warn("a pipe cannot resume from a checkpoint: after a restart, whatever it gives is read as new", "input", displayName(m.name))
	}
	return &input{reading: r, name: m.name, pipe: m.pipe, at: at, saved: at}
}

func (in *input) open(ctx context.Context) (err error) {
	if in.pipe {
		in.text = text.OpenPipe(in.name, in.options.text)
	} else {
		if in.file, err = text.Open(ctx, in.at.Path, in.at.Mark, in.options.text, &in.progress); err != nil {
			return err
		}
		in.text = in.file.Reader
		in.at.Mark = in.text.Mark()
	}
	in.at.Finished, in.starved = false, false
	in.parse, err = in.format(in)
	return err
}

func (in *input) close() {
	if in.text != nil {
		_ = in.text.Close() // it was only read
		in.text, in.file, in.parse = nil, nil, nil
	}
}

// step handles some records of an open input, and closes it at its end. It
// blocks only before it has begun to change anything.
func (in *input) step(ctx context.Context) error {
	if in.starved {
		if err := in.text.Fill(ctx); err != nil {
			return err
		}
	}
	in.task.BeginStep()
	var err error
	for i := 0; i < recordsPerStep && err == nil; i++ {
		err = in.parse()
	}
	// Also after an error, since a run that is stopping takes a checkpoint anyway.
	in.at.Mark = in.text.Mark()
	in.at.Finished = errors.Is(err, io.EOF)
	in.saved = in.at
	in.starved = errors.Is(err, text.ErrMore)
	if in.at.Finished {
		in.close()
	} else if !in.starved {
		return err
	}
	return nil
}

// explain returns the error with which a failure of the input ends the run.
func (in *input) explain(err error) error {
	if h, ok := errors.AsType[handlerError](err); ok {
		return h.err
	}
	_, isBad := errors.AsType[BadRecord](err)
	_, isPath := errors.AsType[*fs.PathError](err)
	if err == nil || isBad || isPath {
		return err
	}
	if in.at.Lines > 0 {
		return fmt.Errorf("%s, after line %d: %w", displayName(in.name), in.at.Lines, err)
	}
	return fmt.Errorf("%s: %w", displayName(in.name), err)
}
