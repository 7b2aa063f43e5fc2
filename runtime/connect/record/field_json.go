package record

import "reflect"

// AppendJSON appends one field of *t as JSON, for a store that keeps lists and maps so. The
// field is given by its index in Columns. If it is a nil list or map, it is written as an
// empty one. An error is an [*Error].
func (r *Rows[T]) AppendJSON(dst []byte, t *T, column int) ([]byte, error) {
	field := &r.shape.fields[column]
	s, v, present := field.open(reflect.ValueOf(t).Elem().Field(column))
	switch {
	case !present && s.kind == kindList:
		return append(dst, "[]"...), nil
	case !present && s.kind == kindMap:
		return append(dst, "{}"...), nil
	}
	dst, f := s.appendJSON(dst, v)
	if f != nil {
		return dst, &Error{Cell: column, Offset: -1, Err: f.under(field.name).cause()}
	}
	return dst, nil
}
