package dsl

import "strconv"

// kindNames spells each built-in type in one way.
var kindNames = map[Kind]string{
	KindBool: "bool",
	KindInt8: "int8", KindInt16: "int16", KindInt32: "int32", KindInt64: "int64",
	KindUint8: "uint8", KindUint16: "uint16", KindUint32: "uint32", KindUint64: "uint64",
	KindFloat32: "float32", KindFloat64: "float64",
	KindString: "string", KindBytes: "bytes", KindTime: "time", KindDuration: "duration",
}

// String gives the type as it could be written.
func (t *Type) String() string { return t.Spell("") }

// Spell is String with a mark before each declared name, since one may be that
// of a built-in type.
func (t *Type) Spell(mark string) string {
	if t.Array {
		elem := kindNames[KindUint8]
		if t.Kind == KindList {
			elem = t.Elem.Spell(mark)
		}
		return "[" + strconv.Itoa(t.Len) + "]" + elem
	}
	switch t.Kind {
	case KindList:
		return "[]" + t.Elem.Spell(mark)
	case KindMap:
		return "map[" + t.Key.Spell(mark) + "]" + t.Elem.Spell(mark)
	case KindOptional:
		return "*" + t.Elem.Spell(mark)
	case KindEnum:
		return mark + t.Enum.Name
	case KindStruct:
		return mark + t.Struct.Name
	case KindCustom:
		return mark + t.Custom.Name
	default:
		return kindNames[t.Kind]
	}
}
