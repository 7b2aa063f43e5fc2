// Package lsp is the language server for .topo files.
//
// It works on one folder at a time, with the editor's buffers laid over the
// files on disk. Diagnostics come from the compiler. Completion, hover and
// definitions need only tokens, the syntax tree and the Go code as last loaded,
// so they work on a file that has errors.
package lsp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
)

var errNoShutdown = errors.New("the editor left without a shutdown request")

type phase int

const (
	starting phase = iota
	running
	shutDown
)

type server struct {
	stream   jsonrpc2.Stream
	goChecks sync.WaitGroup

	// mu is held while a message is handled, and while a check of Go code reports.
	mu       sync.Mutex
	phase    phase
	markdown bool               // the editor renders it in a hover
	folders  map[string]*folder // those with an open buffer
}

// pipes are the caller's, so closing leaves them alone.
type pipes struct {
	io.Reader
	io.Writer
}

func (pipes) Close() error { return nil }

// Serve answers one editor's messages in order, until it says to exit or its
// input ends. The error is nil only if it asked for a shutdown first.
func Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	s := &server{stream: jsonrpc2.NewHeaderStream(pipes{in, out}), folders: map[string]*folder{}}
	ctx, cancel := context.WithCancel(ctx)
	defer s.goChecks.Wait()
	defer cancel()
	for {
		message, _, err := s.stream.Read(ctx)
		malformed, isMalformed := errors.AsType[*jsonrpc2.Error](err)
		switch {
		case errors.Is(err, io.EOF), isExit(message):
			if s.phase != shutDown {
				return errNoShutdown
			}
			return nil
		case isMalformed: // the frame was whole, so the next one can be read
			err = s.reply(ctx, jsonrpc2.ID{}, nil, malformed)
		case err != nil:
			return fmt.Errorf("cannot read the editor's message: %w", err)
		default:
			err = s.handle(ctx, message)
		}
		if err != nil {
			return fmt.Errorf("cannot answer the editor: %w", err)
		}
	}
}

func isExit(message jsonrpc2.Message) bool {
	notification, ok := message.(*jsonrpc2.Notification)
	return ok && notification.Method() == protocol.MethodExit
}

func (s *server) handle(ctx context.Context, message jsonrpc2.Message) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch m := message.(type) {
	case *jsonrpc2.Call:
		result, err := s.call(m.Method(), m.Params())
		return s.reply(ctx, m.ID(), result, err)
	case *jsonrpc2.Notification:
		if s.phase != running {
			return nil
		}
		if err := s.notification(ctx, m.Method(), m.Params()); err != nil {
			return s.log(ctx, fmt.Errorf("%s: %w", m.Method(), err))
		}
	}
	return nil
}

func (s *server) call(method string, params jsonrpc2.RawMessage) (jsonrpc2.RawMessage, error) {
	switch {
	case s.phase == starting && method == protocol.MethodInitialize:
		return answer(params, s.initialize)
	case s.phase == starting:
		return nil, jsonrpc2.NewError(jsonrpc2.ServerNotInitialized, "the first request must be initialize")
	case s.phase == shutDown:
		return nil, jsonrpc2.NewError(jsonrpc2.InvalidRequest, "the server has shut down")
	}
	switch method {
	case protocol.MethodInitialize:
		return nil, jsonrpc2.NewError(jsonrpc2.InvalidRequest, "the server is initialized already")
	case protocol.MethodShutdown:
		s.phase = shutDown
		return jsonrpc2.RawMessage("null"), nil
	case protocol.MethodTextDocumentCompletion:
		return answer(params, s.completion)
	case protocol.MethodTextDocumentDefinition:
		return answer(params, s.definition)
	case protocol.MethodTextDocumentHover:
		return answer(params, s.hover)
	case protocol.MethodTextDocumentFormatting:
		return answer(params, s.formatting)
	}
	return nil, jsonrpc2.Errorf(jsonrpc2.MethodNotFound, "%s is not supported", method)
}

func (s *server) notification(ctx context.Context, method string, params jsonrpc2.RawMessage) error {
	switch method {
	case protocol.MethodTextDocumentDidOpen:
		return observe(ctx, params, s.didOpen)
	case protocol.MethodTextDocumentDidChange:
		return observe(ctx, params, s.didChange)
	case protocol.MethodTextDocumentDidSave:
		return observe(ctx, params, s.didSave)
	case protocol.MethodTextDocumentDidClose:
		return observe(ctx, params, s.didClose)
	}
	return nil
}

func answer[P, R any](raw jsonrpc2.RawMessage, handler func(*P) (R, error)) (jsonrpc2.RawMessage, error) {
	var params P
	if err := protocol.Unmarshal(raw, &params); err != nil {
		return nil, jsonrpc2.NewError(jsonrpc2.InvalidParams, err.Error())
	}
	result, err := handler(&params)
	if err != nil {
		return nil, err
	}
	return protocol.Marshal(result)
}

func observe[P any](ctx context.Context, raw jsonrpc2.RawMessage, handler func(context.Context, *P) error) error {
	var params P
	if err := protocol.Unmarshal(raw, &params); err != nil {
		return err
	}
	return handler(ctx, &params)
}

func (s *server) reply(ctx context.Context, id jsonrpc2.ID, result jsonrpc2.RawMessage, failure error) error {
	_, err := s.stream.Write(ctx, jsonrpc2.NewResponse(id, result, failure))
	return err
}

func notify[P any](ctx context.Context, s *server, method string, params *P) error {
	raw, err := protocol.Marshal(params)
	if err == nil {
		_, err = s.stream.Write(ctx, jsonrpc2.NewNotification(method, raw))
	}
	return err
}

// log reports a failure that no request is waiting to hear of.
func (s *server) log(ctx context.Context, err error) error {
	return notify(ctx, s, protocol.MethodWindowLogMessage, &protocol.LogMessageParams{Type: protocol.MessageTypeError, Message: err.Error()})
}

func (s *server) initialize(params *protocol.InitializeParams) (*protocol.InitializeResult, error) {
	if text := params.Capabilities.TextDocument; text != nil && text.Hover != nil {
		s.markdown = slices.Contains(text.Hover.ContentFormat, protocol.MarkupKindMarkdown)
	}
	s.phase = running
	return &protocol.InitializeResult{
		ServerInfo: protocol.ServerInfo{Name: "topoc"},
		Capabilities: protocol.ServerCapabilities{
			PositionEncoding: protocol.PositionEncodingKindUTF16,
			TextDocumentSync: &protocol.TextDocumentSyncOptions{
				OpenClose: new(true),
				Change:    new(protocol.TextDocumentSyncKindFull),
				Save:      protocol.Boolean(true),
			},
			CompletionProvider:         &protocol.CompletionOptions{TriggerCharacters: []string{"(", "."}},
			HoverProvider:              protocol.Boolean(true),
			DefinitionProvider:         protocol.Boolean(true),
			DocumentFormattingProvider: protocol.Boolean(true),
		},
	}, nil
}
