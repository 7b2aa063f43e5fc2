// Package dsl checks .topo sources. For each it gives either every error in it,
// or a model from which code can be generated without further checks: a
// [Topology], or the [Declarations] that a shared file offers to its folder.
//
// A topology goes through three passes. Checking builds the model and finds the
// errors. Planning decides how the model runs: which bolts are fused into chains,
// and so which can be sources of event time. What is wrong with the sources, and
// the warnings, come last, and only read the model and the plan.
//
// Checking takes time in proportion to the source, and a mistake is reported
// once: what depends on a broken part is not checked.
//
// This package serves the topoc command, and may change in any release.
package dsl
