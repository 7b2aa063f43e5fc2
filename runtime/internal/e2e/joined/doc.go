// Package joined tests joins as a user meets them, and what a restore makes of an edited
// window or join: through .topo files, the code generated from them, and the public API.
//
// The tests run on a fake clock, in one process and on three workers. The packages
// under versions are one job before and after edits.
package joined

//go:generate go tool topoc generate
