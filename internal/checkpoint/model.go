package checkpoint

import (
	"context"
	"time"
)

// A Schema describes the state of a topology, so that stored state can be read
// without the program that wrote it.
type Schema struct {
	Topology   string      `json:"topology"`
	Types      []NamedType `json:"types"`
	Components []Component `json:"components"` // all of them, by name
}

// A NamedType is a struct, an enum or a custom type that some state holds.
type NamedType struct {
	Name    string   `json:"name"`
	Kind    TypeKind `json:"kind"`
	Fields  []Field  `json:"fields,omitempty"`  // of a struct
	Members []string `json:"members,omitempty"` // of an enum
	GoType  string   `json:"goType,omitempty"`  // of a custom type
	// IsGo says that a struct takes its fields from the user's Go code, where they can have no `was`.
	IsGo bool `json:"-"`
}

// TypeKind says what a [NamedType] or a [Type] is.
type TypeKind string

// The kinds of named type.
const (
	Struct TypeKind = "struct"
	Enum   TypeKind = "enum"
	Custom TypeKind = "custom"
)

// A Field is a member of a struct or of a key.
//
// A type is written as bool, int8 to int64, uint8 to uint64, float32, float64,
// string, bytes, time, duration, []T, [N]T, map[K]V, *T, or the name of a [NamedType]
// after a dot, since a declared name may be that of a built-in type. The brackets in a name must pair up.
type Field struct {
	Name string `json:"name"`
	Type string `json:"type"`
	Was  string `json:"-"` // a former name, if the source gives one
}

// A Component lists the declared states of a spout or bolt.
type Component struct {
	Name   string  `json:"name"`
	Tasks  int     `json:"tasks"`
	States []State `json:"states,omitempty"`
	Was    string  `json:"-"` // a former name, if the source gives one
}

// A State is one `state` line, or something that the runtime keeps for a bolt.
type State struct {
	Name string  `json:"name"`
	Type string  `json:"type"`
	Key  []Field `json:"key,omitempty"` // only for keyed state
	Role Role    `json:"role,omitempty"`
	// Was is the former name that a `state` line gives. The state of its ttl follows it, and needs none.
	Was string `json:"-"`
	// Broadcast says that the state is a value which is the same in every task. Only task 0 stores it.
	Broadcast bool `json:"broadcast,omitempty"`
	// Grouping is that of an input whose tuples are held, such as "fields" or "all", which may
	// change. That of a join's input has its key too, as in "fields(id)", which must stay.
	Grouping string `json:"grouping,omitempty"`
	// From has the senders of an input whose tuples are queued, by which it is known when its name changes.
	From []string `json:"from,omitempty"`
	// Shape is that of a window or a join, such as "tumbling 5m", and Aggregates are a window's.
	Shape      string `json:"shape,omitempty"`
	Aggregates string `json:"aggregates,omitempty"`
	// TimedBy is the path of the event time in the input of a window or a join. It is empty for the results of another.
	TimedBy string `json:"timedBy,omitempty"`
	// Stream names the type of the tuples that a window takes.
	Stream string `json:"stream,omitempty"`
	// Input is 1 for the first input of a join, and 2 for the second.
	Input int `json:"input,omitempty"`
}

// A Section is some state of one task.
type Section struct {
	Kind      SectionKind
	Component string
	Task      int // the index within its component
	State     string
	Count     int // of keys
	Data      []byte
}

// SectionKind says what a [Section] holds.
type SectionKind uint8

// The kinds of section.
const (
	// Value holds one value in the wire format.
	Value SectionKind = iota + 1
	// Keyed holds Count keys, each followed by its value, in the wire format.
	// A task's keyed state may take many sections. Format 2 stores changes instead.
	Keyed
	// Connector holds the JSON of state that the schema does not declare.
	Connector
	// Ended has no name and no data. It says that a spout task's input has ended.
	Ended
	// Added and Changed are like Keyed. No earlier section has a live entry for a key
	// that is added, and one has for a key that is changed.
	Added
	Changed
	// Deleted holds Count keys, whose earlier entries are gone.
	Deleted
)

func (k SectionKind) isChange() bool { return k >= Added && k <= Deleted }

// IsKeyed reports whether the kind is one of keyed state.
func (k SectionKind) IsKeyed() bool { return k == Keyed || k.isChange() }

// A Manifest describes a complete checkpoint.
type Manifest struct {
	ID   uint64    `json:"id"`
	Time time.Time `json:"time"`
	// Finished says that every input has ended and every task has drained.
	Finished bool `json:"finished"`
	// Lineage names the history of checkpoints since a fresh start, and Epoch the
	// start or rollback that took this one. Either may be missing.
	Lineage string `json:"lineage,omitempty"`
	Epoch   uint64 `json:"epoch,omitempty"`
	// Savepoint is the one that the lineage starts from. IsSavepoint says that this is it, or a job's copy of it.
	Savepoint   Savepoint `json:"savepoint,omitzero"`
	IsSavepoint bool      `json:"isSavepoint,omitempty"`
	// CommitHooks says that some task had a commit hook.
	CommitHooks bool   `json:"commitHooks"`
	Schema      Schema `json:"schema"`
	Parts       []Part `json:"parts"`
	// Files has the states that are too large for the parts.
	Files []StateFiles `json:"files,omitempty"`
}

// A Part is what one worker stored for a checkpoint.
type Part struct {
	Name     string `json:"name"`
	Size     int64  `json:"size"`
	Checksum string `json:"checksum"`
}

// A Store keeps checkpoints. Its methods may be called concurrently.
type Store interface {
	// Complete returns the ids of the checkpoints that were committed and not
	// pruned, in ascending order, even those whose contents have gone missing.
	Complete(ctx context.Context) ([]uint64, error)
	// PutPart durably stores the chunks as one part, and returns a name for it
	// that no other write has had.
	PutPart(ctx context.Context, id uint64, worker int, chunks [][]byte) (name string, err error)
	// Commit atomically and durably makes a checkpoint complete. It does not keep manifest.
	Commit(ctx context.Context, id uint64, manifest []byte) error
	// Manifest and Part return an error that wraps [fs.ErrNotExist] for one that is missing.
	Manifest(ctx context.Context, id uint64) ([]byte, error)
	Part(ctx context.Context, id uint64, name string) ([]byte, error)
	// Prune removes the checkpoints older than newest, except previous, but no shared file.
	Prune(ctx context.Context, newest, previous uint64) error
	// PutFile durably stores a shared file for checkpoint id and later ones, and returns
	// a name for it that no other write has had. It does not keep data.
	PutFile(ctx context.Context, id uint64, data []byte) (name string, err error)
	// File is like Part, for a shared file that checkpoint id lists. It may use the empty buffer.
	File(ctx context.Context, id uint64, name string, buffer []byte) ([]byte, error)
	// FileSize is like File, but reads none of it.
	FileSize(ctx context.Context, name string) (int64, error)
	// PruneFiles removes the shared files that were stored for an id below before, except those to keep.
	PruneFiles(ctx context.Context, before uint64, keep map[string]bool) error
	// Progress returns what PutProgress has durably stored last, or the zero value.
	Progress(ctx context.Context) (Progress, error)
	PutProgress(ctx context.Context, p Progress) error
	// String says where the store is, for messages.
	String() string
}
