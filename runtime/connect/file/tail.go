package file

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"time"

	"github.com/topoc-dev/topoc/runtime/connect"
	"github.com/topoc-dev/topoc/runtime/connect/file/internal/text"
	"github.com/topoc-dev/topoc/runtime/connect/internal/glob"
)

// A tail reads a followed file. It never looks for one: if its text is not at its
// location, it says so in its position, and waits for the lister.
type tail struct {
	fileReader
	cut text.Stamp // of gzip data that ended early
	// handedOver is when it first had nothing more, and its input went on elsewhere.
	handedOver time.Time
}

func (r *tail) Relocate(location string) {
	r.where, _ = parseLocation(location) // this process's lister, or one of its kind, wrote it
	r.name = r.where.name
}

func (r *tail) Emit() (more bool, err error) {
	// The first line may be a header.
	if more, err = r.fileReader.Emit(); r.at.Head.Length == 0 && r.text.LineNumber() > 2 {
		r.at.Head = r.file.Mark().Prefix()
	}
	return more, err
}

func (r *tail) Position() position {
	switch r.fileReader.Position(); {
	case r.at.Finished && r.where.phase == rotated:
		r.at.Head, r.at.Trail = text.Prefix{}, nil
	case r.file != nil:
		r.at.Trail = r.at.Trail.with(r.at.Mark)
	}
	return r.at
}

func (r *tail) Fetch(ctx context.Context) error {
	err := r.fetch(ctx)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, io.EOF):
		return r.answer(io.EOF)
	case errors.Is(err, text.ErrWait):
		return r.answer(connect.ErrCaughtUp)
	case errors.Is(err, text.ErrChanged), errors.Is(glob.Missing(err), fs.ErrNotExist):
		r.closeFile()
		r.at.Missing = true
		return r.answer(connect.ErrCaughtUp)
	case errors.Is(err, text.ErrTruncated):
		if r.at.notBefore.IsZero() {
			r.log().Info("a file's gzip data ends early; waiting for the rest", "file", r.name)
			r.at.notBefore = time.Now()
		}
		r.closeFile()
		r.cut = r.at.Stamp
		return r.answer(connect.ErrCaughtUp)
	case errors.Is(err, errOwnOutput):
		r.at.Skipped = true
		return r.answer(io.EOF)
	case errors.Is(err, text.ErrNotText) && (r.where.phase != live || isPacked(r.where.path) && !r.paths.literal[r.where.path]):
		if !r.at.Skipped {
			r.log().Warn("a rotated file is skipped, since only text and gzip can be read; any of its lines that were not read before are lost", "file", r.name)
		}
		r.at.Skipped = true
		return r.answer(io.EOF)
	}
	return r.explain(err)
}

// answer tells the lister that the position is that of the current round.
func (r *tail) answer(result error) error {
	r.at.Round = r.where.round
	if result == nil || !r.isTimed || !r.goesOnElsewhere() {
		r.handedOver = time.Time{}
		return result
	}
	if r.handedOver.IsZero() {
		r.handedOver = time.Now()
	}
	// The lister decides on the successor only now. Until then this split holds its time.
	if errors.Is(result, io.EOF) && time.Since(r.handedOver) >= settleTime {
		return result
	}
	return connect.ErrPending
}

// goesOnElsewhere reports whether the file is lost, and had more or has a successor.
func (r *tail) goesOnElsewhere() bool {
	hadMore := r.at.Missing && !r.at.Finished && r.at.Offset < r.extent.Size
	return hadMore || (r.at.Missing || r.where.phase == gone) && exists(r.where.path)
}

func (r *tail) fetch(ctx context.Context) error {
	if r.file != nil && !r.at.traced.MayBe(r.where.id) {
		// Another file continues this one, which may still have lines of its own.
		if !r.ended && r.file.Fill(ctx) == nil {
			return nil
		}
		r.closeFile()
	}
	if r.file == nil {
		if err := r.open(ctx); err != nil || r.at.Offset > 0 { // resuming may have read ahead
			return err
		}
	}
	// Of a file that is gone, the lister wants the position at the end.
	if r.at.Round != r.where.round && r.where.phase != gone {
		if !r.file.IsIntact() {
			return text.ErrChanged
		}
		r.at.Round = r.where.round
	}
	stamp, err := r.file.Stamp()
	r.extent.Size = stamp.Size
	switch {
	case err != nil:
		return err
	case r.ended && (r.at.Resembles(stamp) || r.where.phase == gone):
		return io.EOF
	case r.ended:
		r.closeFile()
		return r.fetch(ctx)
	}
	if err = r.file.Fill(ctx); errors.Is(err, text.ErrWait) {
		return r.reachEnd(ctx, stamp)
	}
	r.at.Finished = r.at.Finished && err != nil
	return err
}

// reachEnd is for a file that had the stamp, and then nothing more to read.
func (r *tail) reachEnd(ctx context.Context, stamp text.Stamp) error {
	unread, _ := r.file.Unread()
	r.at.Partial = len(bytes.TrimSpace(unread)) > 0
	if r.at.Finished = r.where.phase != live && !r.at.Partial; r.where.phase != live {
		r.at.Stamp = stamp
	}
	if r.where.rested {
		r.file.StopFollowing()
		return r.file.Fill(ctx)
	}
	r.file.Release()
	return text.ErrWait
}

func (r *tail) open(ctx context.Context) error {
	if r.where.phase == gone || r.at.Missing && r.at.Round == r.where.round {
		return text.ErrChanged
	}
	if r.where.phase == rotated && isPacked(r.where.path) {
		return text.ErrNotText
	}
	if wait := time.Until(r.at.notBefore); wait > 0 {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	f, err := text.Open(r.where.path, r.options.text)
	if err != nil {
		return err
	}
	// The path may have gone to another file since the listing. The stamp serves where
	// hosts see different inodes.
	if !text.Identify(r.where.path, f.Info).MayBe(r.where.id) && !f.Info.Stamp.Resembles(r.listed) {
		err = text.ErrChanged
	} else if f.Info.Stamp == r.cut {
		err = text.ErrWait
	}
	if err != nil {
		_ = f.Close() // it was only read
		return err
	}
	began := time.Now()
	if err := r.resume(ctx, f); errors.Is(err, text.ErrTruncated) {
		return text.ErrChanged
	} else if err != nil {
		return err
	}
	// Growing gzip data is unpacked from its start each time, which must not take a whole core.
	if f.IsCompressed() {
		r.at.notBefore = time.Now().Add(4 * time.Since(began))
	}
	return r.answer(nil)
}
