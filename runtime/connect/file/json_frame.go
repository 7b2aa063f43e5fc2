package file

// A jsonFrame finds where a JSON value ends, from its brackets and quotes alone.
// A decoder cannot do that job: the value comes in pieces, may be too long to
// hold, and has an end even if something in it is wrong. It is stored in
// checkpoints while a value is being skipped.
type jsonFrame struct {
	Depth    int    `json:"depth,omitempty"`
	Objects  uint64 `json:"objects,omitempty"` // bit d is set if the bracket at depth d is a brace
	Last     byte   `json:"last,omitempty"`    // outside strings, and not a blank
	InString bool   `json:"string,omitempty"`
	Escaped  bool   `json:"escaped,omitempty"`
}

// knownDepth is how deep a frame remembers which brackets are braces.
const knownDepth = 63

// A frameEnd says why a scan stopped.
type frameEnd uint8

const (
	frameOpen   frameEnd = iota // the value goes on
	frameWhole                  // the value has ended
	frameBroken                 // the next byte shows that a quote or a bracket is missing
)

// scan goes on with the next piece of the value, and returns how much of it belongs there.
func (f *jsonFrame) scan(piece []byte) (int, frameEnd) {
	for i := 0; i < len(piece); i++ {
		if f.InString {
			if i += f.scanString(piece[i:]); i == len(piece) {
				break
			} else if f.InString = false; piece[i] != '"' {
				return i, frameBroken
			}
			continue
		}
		c := piece[i]
		switch c {
		case ' ', '\t', '\r', '\n':
			continue
		case '"':
			f.InString = true
		case '{', '[':
			// This is how a writer that was cut short goes on with its next record.
			if f.Depth > 0 && f.Last != ':' && (f.inObject() || f.Last != ',' && f.Last != '[') {
				return i, frameBroken
			}
			f.open(c)
		case ',', '}', ']':
			if f.Depth == 0 {
				return i, frameWhole
			} else if c == ',' {
				break
			}
			if f.Depth <= knownDepth && f.inObject() != (c == '}') {
				return i, frameBroken
			}
			if f.Depth--; f.Depth == 0 {
				return i + 1, frameWhole
			}
		}
		f.Last = c
	}
	return len(piece), frameOpen
}

// scanString returns the index of the closing quote or a line end, or the piece's length.
func (f *jsonFrame) scanString(piece []byte) int {
	escaped := f.Escaped
	for i, c := range piece {
		if c == '\n' || c == '\r' || c == '"' && !escaped {
			f.Escaped = false
			return i
		}
		escaped = c == '\\' && !escaped
	}
	f.Escaped = escaped
	return len(piece)
}

func (f *jsonFrame) open(bracket byte) {
	f.Depth++
	if f.Objects &^= 1 << f.Depth; bracket == '{' {
		f.Objects |= 1 << f.Depth
	}
}

func (f *jsonFrame) inObject() bool { return f.Objects&(1<<f.Depth) != 0 }
