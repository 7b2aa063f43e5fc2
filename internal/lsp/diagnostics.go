package lsp

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/internal/compile"
)

// checkSources finds what is wrong with a folder's sources, Go code aside.
func checkSources(files []*file) dsl.Diagnostics {
	var all dsl.Diagnostics
	var topologies []*dsl.Topology
	sources := make([]dsl.Source, len(files))
	for i, f := range files {
		sources[i] = f.source
	}
	for _, checked := range dsl.CheckFolder(sources) {
		if all = append(all, checked.Diagnostics...); checked.Topology != nil {
			topologies = append(topologies, checked.Topology)
		}
	}
	return append(all, dsl.CheckPackage(topologies)...)
}

// checkGo returns what compiling the saved folder finds beyond [checkSources]:
// faults in Go types and their use, and clashes with the user's Go files.
func checkGo(ctx context.Context, dir string) (dsl.Diagnostics, goCode, error) {
	result, err := compile.Folder(ctx, compile.Request{Dir: dir, DiagnoseOnly: true})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, goCode{}, nil
	} else if err != nil {
		return nil, goCode{}, err
	}
	type fault struct {
		span    dsl.Span
		message string
	}
	known := map[fault]bool{}
	for _, d := range checkSources(readSources(dir, nil)) {
		known[fault{d.Span, d.Message}] = true
	}
	faults := slices.DeleteFunc(result.Diagnostics, func(d dsl.Diagnostic) bool { return known[fault{d.Span, d.Message}] })
	return faults, goCode{result.GoCode, result.Package}, nil
}

// startGoCheck works in the background, since loading Go packages can take
// seconds. It replaces a check that is under way.
func (s *server) startGoCheck(ctx context.Context, dir *folder) {
	if dir.dir == "" {
		return
	}
	dir.stopGoCheck()
	ctx, dir.stopGoCheck = context.WithCancel(ctx)
	s.goChecks.Go(func() {
		faults, code, err := checkGo(ctx, dir.dir)
		s.mu.Lock()
		defer s.mu.Unlock()
		if ctx.Err() != nil || s.phase != running {
			return
		}
		dir.goCode = code
		changed := len(faults)+len(dir.goFaults) > 0
		// A broken connection ends Serve at its next message.
		if dir.goFaults = faults; changed {
			_ = s.publish(ctx, dir)
		}
		if err != nil {
			_ = s.log(ctx, err)
		}
	})
}

// publish sends the diagnostics of each open buffer of a folder, since an edit
// to one can change those of another.
func (s *server) publish(ctx context.Context, dir *folder) error {
	files := dir.files()
	diags := append(checkSources(files), dir.currentGoFaults()...)
	for _, f := range files {
		if dir.buffers[f.source.Path] == nil {
			continue
		}
		params := &protocol.PublishDiagnosticsParams{URI: f.uri, Version: protocol.NewOptional(f.version), Diagnostics: []protocol.Diagnostic{}}
		for _, d := range concerning(diags, f).Sorted() {
			params.Diagnostics = append(params.Diagnostics, dir.diagnostic(d))
		}
		if err := notify(ctx, s, protocol.MethodTextDocumentPublishDiagnostics, params); err != nil {
			return err
		}
	}
	return nil
}

// currentGoFaults moves each fault along with its lines, and leaves it out if
// one of them has been edited since the check.
func (f *folder) currentGoFaults() dsl.Diagnostics {
	var current dsl.Diagnostics
	for _, d := range f.goFaults {
		intact := true
		follow := func(span *dsl.Span) {
			if buffer := f.buffers[span.Path]; buffer != nil && intact {
				*span, intact = buffer.follow(*span)
			}
		}
		follow(&d.Span)
		d.Related = slices.Clone(d.Related)
		for i := range d.Related {
			follow(&d.Related[i].Span)
		}
		if intact {
			current = append(current, d)
		}
	}
	return current
}

// concerning picks a file's diagnostics. One that is reported in another file
// but points here is turned around, since that other file may not be open. But
// a shared file is not to blame for how other sources use it.
func concerning(diags dsl.Diagnostics, f *file) dsl.Diagnostics {
	path, shared := f.source.Path, f.syntax.Shared()
	var own dsl.Diagnostics
	for _, d := range diags {
		if d.Span.Path != path {
			i := slices.IndexFunc(d.Related, func(r dsl.Related) bool { return r.Span.Path == path })
			if i < 0 || shared && strings.HasSuffix(d.Span.Path, compile.SourceSuffix) {
				continue
			}
			d.Span, d.Related = d.Related[i].Span, []dsl.Related{{Span: d.Span, Message: "the other place"}}
		}
		own = append(own, d)
	}
	return own
}

func (f *folder) diagnostic(d dsl.Diagnostic) protocol.Diagnostic {
	if d.Hint != "" {
		d.Message += "\nhint: " + d.Hint
	}
	out := protocol.Diagnostic{
		Range:    f.location(d.Span).Range,
		Severity: protocol.DiagnosticSeverityError,
		Source:   protocol.NewOptional("topoc"),
		Message:  protocol.String(d.Message),
	}
	if d.Warning {
		out.Severity = protocol.DiagnosticSeverityWarning
	}
	for _, r := range d.Related {
		out.RelatedInformation = append(out.RelatedInformation, protocol.DiagnosticRelatedInformation{Location: f.location(r.Span), Message: r.Message})
	}
	return out
}

func (f *folder) location(span dsl.Span) protocol.Location {
	if buffer := f.buffers[span.Path]; buffer != nil {
		return protocol.Location{URI: buffer.uri, Range: buffer.spanRange(span)}
	}
	return protocol.Location{URI: uri.File(span.Path), Range: spanRange(span)}
}
