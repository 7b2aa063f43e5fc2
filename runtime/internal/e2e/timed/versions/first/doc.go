// Package first is the version of a job whose checkpoints the others start from.
package first

//go:generate go tool topoc generate
