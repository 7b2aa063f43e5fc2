// Package inlining stands for a user's program, whose machine code its test reads.
//
// The engine's generic code is compiled in the package of the tuple types, and
// what can be inlined there depends on what that package imports. So this one
// imports only what generated code does.
package inlining

//go:generate go tool topoc generate
