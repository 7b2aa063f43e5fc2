package dsl

// A Source is one .topo file as it is stored.
type Source struct {
	Path string
	Data []byte
}

// A Span is a stretch of one source line. Lines and columns count from 1,
// columns in bytes.
type Span struct {
	Path   string
	Line   int
	Column int
	Length int
	// Text is the whole line, so that a diagnostic can show it.
	Text string
}

// A Diagnostic is an error or a warning about a source.
type Diagnostic struct {
	Span    Span
	Warning bool
	Message string
	Related []Related
	Hint    string
}

// Related points at another place that explains a [Diagnostic].
type Related struct {
	Span    Span
	Message string
}

// Diagnostics is a list of errors and warnings.
type Diagnostics []Diagnostic
