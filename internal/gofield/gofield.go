// Package gofield has the rules for the fields of a user's Go struct, on which the
// compiler and the connectors must agree.
package gofield

import (
	"reflect"
	"strings"
	"unicode"
)

// Travels reports whether a field with this tag is part of a tuple.
func Travels(tag reflect.StructTag) bool { return tag.Get("topo") != "-" }

// Name returns what keys, columns and checkpoints call a field.
func Name(goName string, tag reflect.StructTag) string {
	if name := JSONName(tag); name != "" {
		return name
	}
	return snakeCase(goName)
}

// JSONName returns the name that a tag gives its field in encoding/json, or "" if it gives none.
// An embedded struct that has none lends its fields to the outer one.
func JSONName(tag reflect.StructTag) string {
	value := tag.Get("json")
	name, _, _ := strings.Cut(value, ",")
	if value == "-" || strings.ContainsFunc(name, isRefusedByJSON) {
		return ""
	}
	return name
}

func isRefusedByJSON(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("!#$%&()*+-./:;<=>?@[]^_{|}~ ", r)
}

// snakeCase keeps an initialism in one word, with its plural or version: UserIDs
// is user_ids, and IPv4Address is ipv4_address. Checkpoints depend on its results.
func snakeCase(goName string) string {
	letters := []rune(goName)
	var name []rune
	for i, r := range letters {
		if i > 0 && unicode.IsUpper(r) && letters[i-1] != '_' && (!unicode.IsUpper(letters[i-1]) || startsWord(letters[i+1:])) {
			name = append(name, '_')
		}
		name = append(name, unicode.ToLower(r))
	}
	return string(name)
}

// startsWord reports whether the capital before rest starts a word, and does not end an initialism.
func startsWord(rest []rune) bool {
	lower := 0
	for lower < len(rest) && unicode.IsLower(rest[lower]) {
		lower++
	}
	isPlural := lower == 1 && rest[0] == 's'
	isVersion := lower == 1 && rest[0] == 'v' && len(rest) > 1 && unicode.IsDigit(rest[1])
	return lower > 0 && !isPlural && !isVersion
}
