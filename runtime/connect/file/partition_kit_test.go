package file

import (
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/connect/connecttest"
)

func TestPartitionedSinksPassTheConnectorTests(t *testing.T) {
	for name, c := range map[string]struct {
		partSpec
		takesAway bool
	}{
		"rolling at each batch":             {partSpec{folder: byParity, opts: []RollOption{RollAge(time.Nanosecond)}}, true},
		"staying open":                      {partSpec{folder: byParity, opts: []RollOption{RollAge(time.Hour)}}, false},
		"compressed, rolling at each tuple": {partSpec{opts: []RollOption{RollSize(1), Gzip()}}, false},
		"converted, rolling now and then":   {partSpec{format: listFormat{"v1"}, opts: []RollOption{RollSize(24)}}, true},
	} {
		t.Run(name, func(t *testing.T) {
			if testing.Short() && name != "staying open" && name != "rolling at each batch" {
				t.Skip("short mode has only plain files")
			}
			t.Parallel()
			connecttest.TestSink(t, func(t *testing.T) connecttest.Sink[numbered] {
				root := t.TempDir()
				return connecttest.Sink[numbered]{
					Record:    func(n int) numbered { return numbered{int64(n)} },
					New:       c.with(watched(nil)).at(root),
					Published: func() ([]numbered, error) { return readParts(root, c.takesAway) },
					TakesAway: c.takesAway,
				}
			})
		})
	}
}
