// Package tally is the topology of the cluster's tests and examples.
package tally

//go:generate go tool topoc generate
