package gofield

import (
	"reflect"
	"testing"
)

func TestName(t *testing.T) {
	for _, c := range []struct {
		goName string
		tag    reflect.StructTag
		want   string
	}{
		{"HomeTown", ``, "home_town"},
		{"ID", ``, "id"},
		{"UserID", ``, "user_id"},
		{"UserIDs", ``, "user_ids"},
		{"URLsSeen", ``, "urls_seen"},
		{"HTTPServer", ``, "http_server"},
		{"IPv4Address", ``, "ipv4_address"},
		{"SHA256Sum", ``, "sha256_sum"},
		{"Line2", ``, "line2"},
		{"IsOK", ``, "is_ok"},
		{"Placed_At", ``, "placed_at"},
		{"ÜberGröße", ``, "über_größe"},
		{"Buyer", `json:"customer,omitempty"`, "customer"},
		{"Buyer", `json:"buyerID"`, "buyerID"},
		{"HomeTown", `json:",omitempty"`, "home_town"},
		{"HomeTown", `json:"-"`, "home_town"},
		{"HomeTown", `json:"-,"`, "-"},
		{"HomeTown", `json:"it's"`, "home_town"},
	} {
		if got := Name(c.goName, c.tag); got != c.want {
			t.Errorf("Name(%q, %q) = %q, want %q", c.goName, c.tag, got, c.want)
		}
	}
}
