// Package goflags is for tests that run the go command in a module of their own.
package goflags

import (
	"os"
	"regexp"
	"strings"
)

// compilerFlag matches a -gcflags in GOFLAGS, where one with spaces is in quotes.
var compilerFlag = regexp.MustCompile(`"-gcflags=[^"]*"|'-gcflags=[^']*'|-gcflags=\S*`)

// ForTests returns a GOFLAGS that has none of the caller's choices but its compiler flags.
// With those, what the caller has compiled is found in the build cache.
// Programs are linked without symbols, which is faster.
func ForTests() string {
	callers := compilerFlag.FindAllString(os.Getenv("GOFLAGS"), -1)
	return strings.Join(append(callers, "-buildvcs=false", "-ldflags=-s"), " ")
}
