// Package golden holds the tests of the compiler as a whole.
//
// Each case is a txtar archive under testdata, compiled as one folder:
//
//   - programs: sources and main.go, then the exact generated Go and the
//     program's exact "output". The code is built, vetted and run.
//   - diagnostics: sources, then their exact "diagnostics".
//   - gotypes: the same, with the user's Go files.
//
// To refresh the expected parts, run
//
//	go test ./golden -update
//
// and read the diff.
//
// Random topologies are type-checked and formatted here, and run by package metamorphic.
// Package flink compares windows and joins with the results of Flink SQL.
//
// The samples in README.md and docs are compiled here too. Those that are
// fragments get their context from an archive under testdata/docs.
package golden
