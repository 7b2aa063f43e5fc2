// Package lagged is a version of the job in which a bolt may emit earlier times.
package lagged

//go:generate go tool topoc generate
