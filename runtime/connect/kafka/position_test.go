package kafka

import (
	"encoding/json"
	"errors"
	"reflect"
	"testing"
)

func TestTheStoredFormOfAPosition(t *testing.T) {
	if id := (partition{"orders", 12}).splitID(); spoutName != "kafka spout" || id != "orders/12" {
		t.Errorf("positions are filed under %q and %q", spoutName, id)
	}
	for stored, p := range map[string]position{
		`{"offset":0,"epoch":-1}`: {Epoch: noEpoch},
		`{"topic_id":"-wAAAAAAAAAAAAAAAAAAAQ","offset":7,"epoch":2,"start":3,"end":0,"gone":true}`: {
			TopicID: topicID{0: 0xfb, 15: 1}, Offset: 7, Epoch: 2, Start: 3, End: new(int64), IsGone: true,
		},
	} {
		var restored position
		written, err := json.Marshal(p)
		if err := errors.Join(err, json.Unmarshal([]byte(stored), &restored)); err != nil {
			t.Fatal(err)
		}
		if string(written) != stored || !reflect.DeepEqual(restored, p) {
			t.Errorf("%+v is written as %s, and %s is read as %+v", p, written, stored, restored)
		}
	}
}
