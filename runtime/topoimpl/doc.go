// Package topoimpl supports the code that topoc generates, and is for that code
// alone. It changes only in ways that keep generated code of earlier releases
// working.
package topoimpl
