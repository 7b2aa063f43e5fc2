package lsp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/internal/compile"
)

// A folder is the sources that are compiled together.
type folder struct {
	dir     string           // empty for a buffer that stands alone
	buffers map[string]*file // by path

	goFaults    dsl.Diagnostics // from the last check against the Go code
	goCode      goCode
	stopGoCheck context.CancelFunc
}

// A place says where a document belongs.
type place struct{ folder, dir, path string }

// placeOf gives a folder of its own to what the compiler would not find, such
// as an untitled buffer.
func placeOf(id uri.URI) place {
	if id.IsFile() {
		if path := filepath.Clean(id.FsPath()); isSource(filepath.Base(path)) {
			return place{folder: filepath.Dir(path), dir: filepath.Dir(path), path: path}
		}
	}
	return place{folder: id.String(), path: id.String()}
}

func isSource(name string) bool {
	return strings.HasSuffix(name, compile.SourceSuffix) && !compile.IgnoredByGo(name)
}

// files returns the folder's sources as the user sees them, sorted by path.
func (f *folder) files() []*file { return readSources(f.dir, f.buffers) }

// readSources passes over what cannot be read: a new buffer's folder need not exist yet.
func readSources(dir string, buffers map[string]*file) []*file {
	files := slices.Collect(maps.Values(buffers))
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if !isSource(entry.Name()) || buffers[path] != nil {
			continue
		}
		if data, ok := readRegular(path); ok {
			files = append(files, parseFile(uri.File(path), dsl.Source{Path: path, Data: data}))
		}
	}
	slices.SortFunc(files, func(a, b *file) int { return strings.Compare(a.source.Path, b.source.Path) })
	return files
}

// readRegular keeps a pipe or a huge file from stalling the editor.
func readRegular(path string) ([]byte, bool) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil, false
	}
	r, err := os.Open(path)
	if err != nil {
		return nil, false
	}
	defer func() { _ = r.Close() }()
	data, err := io.ReadAll(io.LimitReader(r, dsl.MaxSourceSize+1))
	return data, err == nil
}

func (s *server) buffer(id uri.URI) (*folder, *file, error) {
	at := placeOf(id)
	if dir := s.folders[at.folder]; dir != nil && dir.buffers[at.path] != nil {
		return dir, dir.buffers[at.path], nil
	}
	return nil, nil, jsonrpc2.Errorf(jsonrpc2.InvalidParams, "%s is not open", id)
}

// openParams keeps the URI as it was sent. The library's type respells it, and
// an editor may know its document by that text alone.
type openParams struct {
	TextDocument struct {
		URI     string `json:"uri"`
		Version int32  `json:"version"`
		Text    string `json:"text"`
	} `json:"textDocument"`
}

func (s *server) didOpen(ctx context.Context, params *openParams) error {
	doc := params.TextDocument
	id, err := uri.Parse(doc.URI)
	if err != nil {
		return fmt.Errorf("bad URI %q: %w", doc.URI, err)
	}
	at := placeOf(id)
	dir := s.folders[at.folder]
	if dir == nil {
		dir = &folder{dir: at.dir, buffers: map[string]*file{}, stopGoCheck: func() {}}
		s.folders[at.folder] = dir
	}
	dir.buffers[at.path] = parseBuffer(uri.URI(doc.URI), at.path, doc.Version, doc.Text)
	s.startGoCheck(ctx, dir)
	return s.publish(ctx, dir)
}

func (s *server) didChange(ctx context.Context, params *protocol.DidChangeTextDocumentParams) error {
	dir, old, err := s.buffer(params.TextDocument.URI)
	if err != nil || len(params.ContentChanges) == 0 {
		return err
	}
	whole, ok := params.ContentChanges[len(params.ContentChanges)-1].(*protocol.TextDocumentContentChangeWholeDocument)
	if !ok {
		return errors.New("a change must hold the whole text")
	}
	dir.buffers[old.source.Path] = parseBuffer(old.uri, old.source.Path, params.TextDocument.Version, whole.Text)
	return s.publish(ctx, dir)
}

func (s *server) didSave(ctx context.Context, params *protocol.DidSaveTextDocumentParams) error {
	dir, _, err := s.buffer(params.TextDocument.URI)
	if err != nil {
		return err
	}
	s.startGoCheck(ctx, dir)
	return s.publish(ctx, dir)
}

func (s *server) didClose(ctx context.Context, params *protocol.DidCloseTextDocumentParams) error {
	dir, closed, err := s.buffer(params.TextDocument.URI)
	if err != nil {
		return err
	}
	if delete(dir.buffers, closed.source.Path); len(dir.buffers) == 0 {
		dir.stopGoCheck()
		delete(s.folders, placeOf(params.TextDocument.URI).folder)
	}
	cleared := &protocol.PublishDiagnosticsParams{URI: closed.uri, Diagnostics: []protocol.Diagnostic{}}
	if err := notify(ctx, s, protocol.MethodTextDocumentPublishDiagnostics, cleared); err != nil || len(dir.buffers) == 0 {
		return err
	}
	return s.publish(ctx, dir) // the others now see the closed file as it is on disk
}
