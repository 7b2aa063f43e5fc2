// Package grade has a type that only package model can name.
package grade

// A Grade is exported, but from an internal package.
type Grade uint16
