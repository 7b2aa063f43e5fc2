// Package dsl checks a .topo source, and gives either its [Topology], from which
// code can be generated without further checks, or every error in it.
//
// Checking takes time in proportion to the source, and a mistake is reported
// once: what depends on a broken part is not checked.
package dsl
