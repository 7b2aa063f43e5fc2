package kafka

import (
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"reflect"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topoc-dev/topoc/internal/testservers/kafkatest"
	"github.com/topoc-dev/topoc/runtime/connect"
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

// A broker with no replica never truncates, so the position claims more than it has.
func TestTheLeaderEpochRevealsATruncation(t *testing.T) {
	t.Parallel()
	broker := kafkatest.Shared(t)
	topic := broker.Topic(t, 1)
	var loss Loss
	options := newReadOptions([]string{topic}, []Option{OnLoss(func(l Loss) error {
		loss = l
		return nil
	})})
	s, err := newSource(broker.Options(), options, func(*kgo.Record) error { return nil }, slog.Default())
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	if err := s.client.ProduceSync(t.Context(), &kgo.Record{Topic: topic}, &kgo.Record{Topic: topic}).FirstErr(); err != nil {
		t.Fatal(err)
	}
	r, err := s.Open(t.Context(), connect.Split[position]{ID: topic + "/0", Position: position{Offset: 5, Epoch: 0, End: new(int64(9))}})
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	if err := r.Fetch(t.Context()); err != nil {
		t.Fatal(err)
	}
	if verdict := r.(*reader).feed.err; !errors.Is(verdict, divergence(2)) {
		t.Errorf("the broker's answer is %v, want a divergence at offset 2", verdict)
	}
	if _, err := r.Emit(); err != nil || loss != (Loss{LogTruncated, topic, 0, 5, 2}) {
		t.Errorf("got %#v and the error %v", loss, err)
	}
	if err := r.Fetch(t.Context()); !errors.Is(err, io.EOF) {
		t.Errorf("got %v, want the end, which was beyond the truncation", err)
	}
}
