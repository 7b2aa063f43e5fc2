package aggregates

import (
	"context"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/internal/checkpoint/inspect"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// A source gives a topology's spout its tuples.
type source[T any] struct {
	input []T
	// stop is nil if the input ends after those.
	stop func()
}

func (s *source[T]) spout(out *topo.Emitter[T]) topo.Spout {
	return topo.SpoutFunc(func(context.Context) error {
		for ; len(s.input) > 0; s.input = s.input[1:] {
			out.Emit(s.input[0])
		}
		if s.stop == nil {
			return topo.ErrDone
		}
		s.stop()
		return topo.ErrIdle
	})
}

var quiet = topo.Logger(slog.New(slog.DiscardHandler))

func (s *source[T]) run(t *testing.T, topology *topo.Topology, input []T, options ...topo.Option) error {
	*s = source[T]{input: input}
	return topology.Run(t.Context(), append(options, quiet)...)
}

// suspend stops the run after the input, with its windows open. It returns the option
// that resumes from there, and the checkpoint as read by its own schema.
func (s *source[T]) suspend(t *testing.T, topology *topo.Topology, input []T, options ...topo.Option) (resume topo.Option, stored string) {
	t.Helper()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	*s = source[T]{input, stop}
	dir := t.TempDir()
	resume = topo.Checkpoints(dir, time.Hour)
	if err := topology.Run(ctx, append(options, quiet, resume)...); err != nil {
		t.Fatal(err)
	}
	var printed strings.Builder
	if err := inspect.Print(t.Context(), &printed, must(checkpoint.ReadFolder(dir)), 0); err != nil {
		t.Fatal(err)
	}
	return resume, printed.String()
}

func keep[T any](list *[]T, tuple T) error {
	*list = append(*list, tuple)
	return nil
}
