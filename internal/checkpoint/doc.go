// Package checkpoint writes the state of a topology to a [Store], reads it
// back, and carries it over changes of schema. docs/checkpoint-format.md
// describes the bytes. Only [Folder] knows about files.
package checkpoint
