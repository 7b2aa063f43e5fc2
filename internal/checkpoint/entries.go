package checkpoint

import (
	"encoding/binary"
	"fmt"
	"iter"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/topoc-dev/topoc/internal/wire"
)

// isNumbered reports whether the keys of a role repeat, so that a number tells its entries apart.
func (r Role) isNumbered() bool { return r == RoleHeld || r == RoleJoined || r == RoleQueued }

// keepsOrder reports whether the entries of a role are read back as they were written.
func (r Role) keepsOrder() bool { return r.isNumbered() && r != RoleJoined }

// ownKey returns the fields at the start of a key that are the runtime's, and those that a grouping hashes.
func (l Layout) ownKey() (runtime, hashed []TypedField) {
	switch role := l.State.Role; {
	case role.isNumbered():
		return l.Key.Fields, nil
	case role == RoleWindows:
		return l.Key.Fields[:2], l.Key.Fields[2:]
	}
	return nil, l.Key.Fields
}

// isHashed reports whether an entry belongs to the task that its key's hash picks.
// Other entries belong to the task that saved them, and count as spread over its range.
func (l Layout) isHashed() bool {
	_, hashed := l.ownKey()
	return len(hashed) > 0
}

// An entry is a piece of a keyed section. It is good until the next one.
type entry struct {
	data []byte
	// number is the length of the number that data starts with, if any.
	number int
	// identity is equal for the entries that are versions of one another.
	identity []byte
	hash     uint64 // if the layout is hashed
}

// A splitter cuts the sections of one keyed state into entries.
type splitter struct {
	Layout
	runtime, hashed Type
	// Short cuts for the usual types: the size of a key that is stored as its encoding, and of a flat value. Each is 0 for others.
	wordsBytes, valueBytes int
	isText                 bool // the key is one string
	encoding               []byte
	d                      wire.Decoder
	entry                  entry
}

func newSplitter(l Layout) *splitter {
	s := &splitter{Layout: l, runtime: Type{Kind: Struct}, hashed: Type{Kind: Struct}}
	s.runtime.Fields, s.hashed.Fields = l.ownKey()
	for _, t := range []*Type{&s.runtime, &s.hashed} {
		if slices.ContainsFunc(t.Fields, func(f TypedField) bool { return f.Type.Size > 0 }) {
			t.Size = 1 // it matters only whether that is 0
		}
	}
	isWord := func(t *Type) bool { return t.Size == 8 && (t.Kind == Int || t.Kind == Uint || t.Kind == Duration) }
	if fields := s.hashed.Fields; len(s.runtime.Fields) == 0 {
		if !slices.ContainsFunc(fields, func(f TypedField) bool { return !isWord(f.Type) }) {
			s.wordsBytes = 8 * len(fields)
		}
		s.isText = len(fields) == 1 && fields[0].Type.Kind == String
	}
	if isFlat(l.Value) || l.Value.Kind == Struct && !slices.ContainsFunc(l.Value.Fields, func(f TypedField) bool { return !isFlat(f.Type) }) {
		s.valueBytes = l.Value.Size
	}
	return s
}

func isFlat(t *Type) bool {
	return t.Kind == Int || t.Kind == Uint || t.Kind == Float || t.Kind == Duration || t.Kind == Enum || t.Kind == Bool
}

// entries stops at the first that does not decode, which err then reports.
func (s *splitter) entries(section Section) iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		isNumbered, e := s.State.Role.isNumbered(), &s.entry
		s.d.Reset(section.Data)
		for range section.Count {
			rest := section.Data[len(section.Data)-s.d.Len():]
			e.number = 0
			if isNumbered && section.Kind != Keyed {
				s.readNumber(rest)
			}
			if !isNumbered {
				s.readKey()
			} else if section.Kind != Deleted {
				s.runtime.Skip(&s.d)
			}
			if section.Kind != Deleted && s.valueBytes > 0 {
				s.d.Next(s.valueBytes)
			} else if section.Kind != Deleted {
				s.Value.Skip(&s.d)
			}
			if e.data = rest[:len(rest)-s.d.Len()]; s.d.Err() != nil || !yield(e) {
				return
			}
		}
	}
}

func (s *splitter) readNumber(rest []byte) {
	if _, s.entry.number = binary.Uvarint(rest); s.entry.number <= 0 {
		s.d.Fail(wire.ErrVarint)
		return
	}
	s.entry.identity = s.d.Next(s.entry.number)
}

func (s *splitter) readKey() {
	e, start := &s.entry, 0
	switch {
	case s.wordsBytes > 0:
		e.identity = s.d.Next(s.wordsBytes)
	case s.isText:
		e.identity, _ = s.hashed.Fields[0].Type.ReadBytes(&s.d)
	default:
		s.encoding = s.runtime.appendKey(s.encoding[:0], &s.d, false)
		start = len(s.encoding)
		s.encoding = s.hashed.appendKey(s.encoding, &s.d, true)
		e.identity = s.encoding
	}
	e.hash = xxh3.Hash(e.identity[start:])
}

// err follows a whole loop over entries.
func (s *splitter) err() error {
	if err := s.d.Finish(); err != nil {
		return fmt.Errorf("%w: its entries do not match their type: %w", ErrDamaged, err)
	}
	return nil
}
