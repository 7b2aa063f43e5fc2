package natstest

import (
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/topoc-dev/topoc/internal/nats/natserr"
)

func TestOldestIsTheSupportedOne(t *testing.T) {
	if got := Oldest(t).Server(t).Connect().ConnectedServerVersion(); got != natserr.OldestServer {
		t.Errorf("the server is %s, want %s", got, natserr.OldestServer)
	}
}

func TestClusterOutlivesItsLeader(t *testing.T) {
	EachRelease(t, func(t *testing.T, r Release) {
		nodes := r.Cluster(t, "max_payload: 4096", "jetstream { domain: hub }")
		nc := nodes.Connect()
		if nc.MaxPayload() != 4096 {
			t.Errorf("max_payload is %d", nc.MaxPayload())
		}
		js, _ := jetstream.NewWithDomain(nc, "hub")
		if _, err := js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "S", Replicas: 3}); err != nil {
			t.Fatal(err)
		}
		first := nodes.StreamLeader("S")
		first.Kill()
		if nodes.StreamLeader("S") == first {
			t.Error("a killed server leads")
		}
		first.Restart()
		nodes.Settle()
	})
}
