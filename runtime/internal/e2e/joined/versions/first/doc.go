// Package first is the job before any edit.
package first

//go:generate go tool topoc generate
