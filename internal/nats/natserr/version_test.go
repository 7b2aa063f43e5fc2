package natserr

import "testing"

func TestIsOld(t *testing.T) {
	for version, want := range map[string]bool{
		"2.9.25": true, "2.10.3": true, "2.10.23-RC.4": true, "1.99.99": true,
		OldestServer: false, "2.10.100": false, "2.11.0-preview.2": false, "3.0.0": false, "": false,
	} {
		if got := isOld(version); got != want {
			t.Errorf("isOld(%q) = %v", version, got)
		}
	}
}
