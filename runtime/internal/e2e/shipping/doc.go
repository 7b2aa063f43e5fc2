// Package shipping is the topology of the JetStream connector's tests and examples.
package shipping

//go:generate go tool topoc generate
