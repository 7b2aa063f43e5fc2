package connect

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestStoredValuesKeepEveryByte(t *testing.T) {
	type name string
	type value struct {
		Texts   []string
		ByText  map[string]*string
		Name    name
		Number  int64 `json:",string"`
		Pause   time.Duration
		Nothing []byte
	}
	want := value{
		Texts:  []string{"", "a\xff", "\ufffd", "\ufffd\"x\"", `"`, "<\x00>"},
		ByText: map[string]*string{"\xfe": new("\xc3"), "\xff": nil}, Name: "\ufffdn", Number: 1 << 62, Pause: time.Second,
	}
	data, err := marshal(want)
	var got value
	if err != nil || unmarshal(data, &got) != nil || !cmp.Equal(got, want) {
		t.Errorf("stored %s, error %v, and restored %+v", data, err, got)
	}
	if data, err := marshal(value{Name: "\xff"}); err == nil {
		t.Errorf("a name that is not UTF-8 was stored as %s", data)
	}
}
