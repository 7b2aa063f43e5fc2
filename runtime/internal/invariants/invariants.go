// Package invariants has assertions that exist only in builds with the race
// detector or the tag "invariants".
package invariants

// Check panics if an invariant does not hold. Call it under `if Enabled`, so
// that other builds do not even work out the condition.
func Check(holds bool, invariant string) {
	if !holds {
		panic("topoc has broken an invariant: " + invariant)
	}
}
