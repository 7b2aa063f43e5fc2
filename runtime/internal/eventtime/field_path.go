package eventtime

import (
	"cmp"
	"reflect"
	"strings"
	"time"
)

// Path names the field as a .topo file does, such as "header.at", from the JSON
// names of T's fields. It is empty if the time is derived. Checkpoints hold it.
func (f Field[T]) Path() string {
	if f.IsDerived() {
		return ""
	}
	var names []string
	for t, offset := reflect.TypeFor[T](), f.offset; t != reflect.TypeFor[time.Time](); {
		for field := range t.Fields() {
			if offset-field.Offset < field.Type.Size() {
				t, offset, names = field.Type, offset-field.Offset, append(names, cmp.Or(field.Tag.Get("json"), field.Name))
				break
			}
		}
	}
	return strings.Join(names, ".")
}
