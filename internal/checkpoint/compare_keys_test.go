package checkpoint

import (
	"strings"
	"testing"
)

func TestThePathsOfAKey(t *testing.T) {
	fields := func(list string) []Field {
		return mapped(strings.Split(list, ","), func(field string) Field {
			name, was, _ := strings.Cut(field, " was ")
			return Field{Name: name, Type: "int8", Was: was}
		})
	}
	schema := func(stream, key string) Schema {
		states := append(QueuedStates([]QueuedInput{{Feed: "S", Grouping: "fields"}}), State{Name: "s", Type: "int8", Key: fields(key)})
		return Schema{Types: []NamedType{{Name: "S", Kind: Struct, Fields: fields(stream)}}, Components: []Component{{Name: "c", Tasks: 1, States: states}}}
	}
	for _, c := range []struct{ stream, key, want string }{
		{"a,x", "a,x", "INFO state s of c: b in its key is renamed to x"},
		{"a,b,x was b", "a,x", "INFO state s of c: b in its key is renamed to x"},
		{"a,b,x", "a,x", "WARN state s of c: its key has x in place of b, which is another field"},
		{"a,b", "b,a", "its key was (a, b), and is now (b, a)"},
		{"x was a,y was b", "y,x", "its key was (a, b), and is now (y, x)"},
	} {
		var got string
		if m, err := (&Checkpoint{Manifest: Manifest{Schema: schema("a,b", "a,b")}}).Migration(schema(c.stream, c.key), nil); err != nil {
			got = err.Error()
		} else {
			got = strings.Join(logOf(t, m), "\n")
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
