// Package changed has an edit of each window and join of package first that stored ones cannot follow.
package changed

//go:generate go tool topoc generate
