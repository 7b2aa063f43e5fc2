package dsl

import (
	"slices"
	"strings"

	"github.com/topoc-dev/topoc/parser"
)

// BuiltinNames lists the built-in types, sorted.
func BuiltinNames() []string { return slices.Clone(builtinNames) }

// BuiltinGoType spells the Go type of a built-in name in any letter case, or returns "".
func BuiltinGoType(name string) string {
	switch kind := builtins[strings.ToLower(name)]; kind {
	case KindUint8:
		return "byte"
	case KindBytes:
		return "[]byte"
	case KindTime:
		return "time.Time"
	case KindDuration:
		return "time.Duration"
	default:
		return kindNames[kind]
	}
}

// HandlerName gives the Go method that handles a subscription.
func HandlerName(in *parser.In) string {
	_, handler := subscriptionName(in)
	return handler
}

// TimerMethod gives the Go method that is called when a timer fires.
func TimerMethod(name string) string { return "Fire" + GoName(name) }

// BuiltinIsMapKey reports whether a built-in type can be the key of a map.
func BuiltinIsMapKey(name string) bool {
	kind := builtins[strings.ToLower(name)]
	return kind.isInteger() || kind == KindString || kind == KindBool
}
