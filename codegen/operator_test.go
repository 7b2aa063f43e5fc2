package codegen_test

import (
	"strings"
	"testing"

	"github.com/topoc-dev/topoc/codegen"
)

const timed = "topology app\nstream S timed(at) { n long, at time }\nspout src { out S; watermark lag 0s; on_late stop }\n"

func TestAFoldWithoutItsMethodsDoesNotBuild(t *testing.T) {
	out := generate(t, check(t, timed+"struct T {}\nwindow w { in S by global; tumbling 1s; out W { t fold(T) } }"), codegen.Package{Name: "app"})
	const add, merge = "\nfunc (*T) Add(S) {}", "\nfunc (*T) Merge(*T) {}"
	if err := typeCheck(t, out, "package app"+add+merge); err != nil {
		t.Fatal(err)
	}
	for methods, want := range map[string]string{
		merge:                              "missing method Add",
		add:                                "missing method Merge",
		merge + "\nfunc (*T) Add(*S) {}":   "want Add(S)",
		add + "\nfunc (*T) Merge(T) {}":    "want Merge(*T)",
		merge + "\nfunc (*T) Add(S) error": "want Add(S)", // whose error would be lost
	} {
		if err := typeCheck(t, out, "package app"+methods); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("with %q: got %v, want an error with %q", methods, err, want)
		}
	}
}

func TestOnlyANamedZoneBringsZoneData(t *testing.T) {
	const join = "join j { in S by fields(n) as a; in S by fields(n) as b; out J; "
	for operator, want := range map[string]bool{
		"window w { in S by global; out W {}; tumbling day }":                   false,
		`window w { in S by global; out W {}; tumbling day in "Asia/Kolkata" }`: true,
		join + "tumbling month }":                                               false,
		join + `tumbling month in "Asia/Kolkata" }`:                             true,
	} {
		if out := generate(t, check(t, timed+operator), codegen.Package{Name: "app"}); strings.Contains(out, `_ "time/tzdata"`) != want {
			t.Errorf("%s: zone data is imported: %t", operator, !want)
		}
	}
}

// The names of the topologies and their windows run together alike.
func TestWindowsOfTwoTopologiesShareAPackage(t *testing.T) {
	source := func(topology, window, prefix string) string {
		return generate(t, check(t, strings.NewReplacer("TOP", topology, "WINDOW", window, "X", prefix).Replace(`topology TOP
			stream XS timed(at) { n long, l []long, at time }
			spout X_src { out XS; watermark lag 0s; on_late stop }
			window WINDOW { in XS by fields(n, l); tumbling 1s; out XW { d distinct(l, at); t top(1, n) } }`)), codegen.Package{Name: "app"})
	}
	if err := typeCheck(t, source("a_b", "c", "One"), source("a", "b_c", "Two")); err != nil {
		t.Error(err)
	}
}
