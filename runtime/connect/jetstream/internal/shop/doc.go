// Package shop is the topology of the JetStream connector's tests and examples.
package shop

//go:generate go tool topoc generate
