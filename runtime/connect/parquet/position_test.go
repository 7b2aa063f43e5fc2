package parquet

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/topoc-dev/topoc/runtime/connect"
)

// Checkpoints hold positions, so neither their form nor the fingerprint may change.
func TestPositionIsPinned(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a")
	if err := os.WriteFile(path, bytes.Repeat([]byte(magic+"-"), 20000)[:99999], 0o666); err != nil {
		t.Fatal(err)
	}
	f, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	in := &input{File: f}
	defer func() { _ = in.Close() }()
	_ = in.readFooter() // which is not one, but the fingerprint comes first

	at := position{Row: 1, Rows: 4, Sum: in.sum}
	const want = `{"row":1,"rows":4,"sum":"99999-6a91b0cf03e2ea7a772b9f80e427285a"}`
	if got, err := json.Marshal(at); err != nil || string(got) != want {
		t.Errorf("the position is %s, %v; want %s", got, err, want)
	}
	if got := at.extent(100); got != (connect.Extent{Read: 25, Size: 100}) {
		t.Errorf("after a quarter of the rows, the extent is %v", got)
	}
}
