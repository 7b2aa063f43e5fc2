// Package grown has the edits of package first that stored windows and joins can follow.
package grown

//go:generate go tool topoc generate
