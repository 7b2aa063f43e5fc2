// Package grown is a version of the job whose changes a checkpoint can follow.
package grown

//go:generate go tool topoc generate
