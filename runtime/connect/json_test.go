package connect

import (
	"encoding/json"
	"fmt"
	"reflect"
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

func TestTypesThatARestoreWouldChangeAreRefused(t *testing.T) {
	type node struct {
		Next    *node
		At      time.Time
		Raw     json.RawMessage
		Skipped error `json:"-"`
	}
	for typ, want := range map[reflect.Type]string{
		reflect.TypeFor[node]():                                  "<nil>",
		reflect.TypeFor[struct{}]():                              "<nil>",
		reflect.TypeFor[struct{ Rows map[int][]fmt.Stringer }](): "field Rows: JSON does not say which type a value of fmt.Stringer had",
		reflect.TypeFor[[]struct{ offset int }]():                "struct { offset int } has no exported field",
	} {
		if got := fmt.Sprint(checkStorable(typ)); got != want {
			t.Errorf("%v: got %s, want %s", typ, got, want)
		}
	}
}
