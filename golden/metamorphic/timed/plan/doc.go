// Package plan describes a random topology with event time: its components, its
// input and its handlers. The runtime and the model both work from it.
//
// It imports neither the compiler nor the runtime, so that the model cannot
// share a mistake with them.
package plan
