// Package eventtime has no code. Its folders are the programs that docs/time.md
// explains, and its test keeps that page in step with them.
package eventtime
