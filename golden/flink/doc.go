// Package flink compares windows and joins with the recorded results of the same
// queries in Flink SQL. testdata/README.md says how those were made.
package flink

//go:generate go tool topoc generate
