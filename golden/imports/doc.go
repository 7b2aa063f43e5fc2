// Package imports has no code. Its tests state what each package may import.
package imports
