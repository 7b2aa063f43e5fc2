// Package eventtime has the logic of event time as plain values: the splits of a
// source and their watermarks, what sources tell each other, and the tuples that
// wait for a watermark.
//
// A time is an int64 of nanoseconds since 1970. Nothing here reads a clock, takes
// a lock or starts a goroutine.
package eventtime
