package topoimpl

// The versions of generated code that this runtime works with. MaxVersion rises
// when the generator starts to need something new from this package, and
// MinVersion when something that older output needs is removed.
const (
	MinVersion = 1
	MaxVersion = 4
)

// Generated code declares a constant of each of these types, which is negative
// if its version is out of range. The compiler's error then prints the name.
type (
	// RuntimeIsTooOldUpgradeTheTopocModule holds MaxVersion less the code's version.
	RuntimeIsTooOldUpgradeTheTopocModule uint
	// GeneratedCodeIsTooOldUpgradeTopocAndRegenerate holds the code's version less MinVersion.
	GeneratedCodeIsTooOldUpgradeTopocAndRegenerate uint
)
