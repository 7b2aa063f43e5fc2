// Package eventtime has no code. Its folders are the programs that docs/time.md
// and docs/windows.md explain, and its test keeps those pages in step with them.
package eventtime
