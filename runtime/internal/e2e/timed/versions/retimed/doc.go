// Package retimed is a version of the job whose held tuples have no time.
package retimed

//go:generate go tool topoc generate
