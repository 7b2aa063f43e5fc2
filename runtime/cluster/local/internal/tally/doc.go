// Package tally is the topology that the tests of package local run.
package tally

//go:generate go tool topoc generate
