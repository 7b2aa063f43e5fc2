// Package flags defines command-line flags that give way to a program's own,
// and that know whether they were set.
package flags

import (
	"flag"
	"fmt"
	"strconv"
	"time"
)

// Func is [flag.FlagSet.Func], unless fs has the name already.
func Func(fs *flag.FlagSet, name, usage string, set func(string) error) {
	if fs.Lookup(name) == nil {
		fs.Func(name, usage, set)
	}
}

// A Value is a flag's value, if it was set.
type Value[T any] struct {
	value T
	isSet bool
}

// IfSet calls use with the value, if the flag was set.
func (v *Value[T]) IfSet(use func(T)) {
	if v.isSet {
		use(v.value)
	}
}

func define[T any](fs *flag.FlagSet, name, usage string, parse func(string) (T, error)) *Value[T] {
	v := new(Value[T])
	Func(fs, name, usage, v.setter(parse))
	return v
}

func (v *Value[T]) setter(parse func(string) (T, error)) func(string) error {
	return func(s string) (err error) {
		v.value, err = parse(s)
		v.isSet = err == nil
		return err
	}
}

// Bool defines a flag that needs no value.
func Bool(fs *flag.FlagSet, name, usage string) *Value[bool] {
	v := new(Value[bool])
	if fs.Lookup(name) == nil {
		fs.BoolFunc(name, usage, v.setter(strconv.ParseBool))
	}
	return v
}

// Duration defines a flag for a duration. The default is only for the usage text.
func Duration(fs *flag.FlagSet, name string, byDefault time.Duration, usage string) *Value[time.Duration] {
	return define(fs, name, fmt.Sprintf("%s (default %v)", usage, byDefault), time.ParseDuration)
}

// String defines a flag for a string.
func String(fs *flag.FlagSet, name, usage string) *Value[string] {
	return define(fs, name, usage, func(s string) (string, error) { return s, nil })
}
