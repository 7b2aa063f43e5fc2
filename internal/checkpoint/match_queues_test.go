package checkpoint

import (
	"strings"
	"testing"
)

// slowBolt has an input for each "STREAM SENDER". A stream's one field is named after its first letter.
func slowBolt(inputs ...string) Schema {
	s := Schema{Components: []Component{{Name: "x", Tasks: 1}, {Name: "y", Tasks: 1}}}
	var queued []QueuedInput
	for _, in := range inputs {
		feed, sender, _ := strings.Cut(in, " ")
		queued = append(queued, QueuedInput{Feed: feed, Grouping: "shuffle", From: []string{sender}})
		if stream := QueuedStates(queued)[len(queued)-1].Type; !typeNames(s)[stream] {
			s.Types = append(s.Types, NamedType{Name: stream[1:], Kind: Struct, Fields: []Field{{Name: stream[1:2], Type: "int8"}}})
		}
	}
	s.Components = append(s.Components, Component{Name: "slow", Tasks: 1, States: QueuedStates(queued)})
	return s
}

func TestQueuedTuplesFindTheirInput(t *testing.T) {
	for _, c := range []struct{ from, to, queue, want string }{
		{"A x", "A y", "A", "A"},
		{"A x", "A2 x", "A", "A2"},
		{"A x,A2 y", "A3 y,A4 x", "A", "A4"},
		{"A x,B x", "B2 x,A2 x", "A", "A2"},
		{"A x,A y", "A y,A x", "A", "A#2"},
		{"A x,A y", "A y", "A#2", "A"},
		{"A x,A x", "A x,A x", "A#2", "A#2"},
		{"A x,A y", "A y", "A", ""},
		{"A x", "A2 y", "A", ""},
		{"A x", "B x", "A", ""},
		{"A x", "failed(A2) x", "A", ""},
		{"A x,A2 x", "A2 x", "A", ""},
		{"A x,A2 x", "A3 x", "A", ""},
		{"A x", "A2 x,A3 x", "A", ""},
		{"A x", "A2 x,A y", "A", "A"},
	} {
		stored := &Checkpoint{
			Manifest: Manifest{Schema: slowBolt(strings.Split(c.from, ",")...)},
			Sections: []Section{{Keyed, "slow", 0, "queued " + c.queue, 1, []byte("\x01x\x00\x00v")}},
		}
		err := stored.migrate(slowBolt(strings.Split(c.to, ",")...))
		if c.want == "" {
			wantError(t, err, "input A of slow has 1 tuple queued", "-drop-state slow.A")
		} else if err != nil || stored.Sections[0].State != "queued "+c.want {
			t.Errorf("%+v: got %v and error %v", c, stored.Sections, err)
		}
	}
}
