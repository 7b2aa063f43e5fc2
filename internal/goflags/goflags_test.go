package goflags

import "testing"

func TestForTestsKeepsOnlyCompilerFlags(t *testing.T) {
	const kept = `-gcflags=a/...=-l '-gcflags=b/...=-l -N' "-gcflags=c/...=-l -N"`
	t.Setenv("GOFLAGS", "-mod=mod "+kept+" -race")
	if got, want := ForTests(), kept+" -buildvcs=false -ldflags=-s"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
