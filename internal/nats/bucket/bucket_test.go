package bucket

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/topoc-dev/topoc/internal/testservers/natstest"
)

type config = jetstream.StreamConfig

func newMaker(t *testing.T) Maker {
	js, err := jetstream.New(natstest.Server(t).Connect(), jetstream.WithDefaultTimeout(time.Minute))
	if err != nil {
		t.Fatal(err)
	}
	return Maker{JS: js, Log: slog.New(slog.DiscardHandler)}
}

// openReadyMade opens a bucket that the client has made, after a change to its stream.
func openReadyMade(t *testing.T, m Maker, objects bool, change func(*config)) error {
	t.Helper()
	ctx := t.Context()
	must := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	name := "KV_b"
	if objects {
		name = "OBJ_b"
		must(m.JS.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: "b"}))
	} else {
		must(m.JS.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: "b"}))
	}
	stream, err := m.JS.Stream(ctx, name)
	must(nil, err)
	c := stream.CachedInfo().Config
	change(&c)
	if !c.Sealed { // which only an update can set, unlike some others
		must(nil, m.JS.DeleteStream(ctx, name))
	}
	must(m.JS.CreateOrUpdateStream(ctx, c))
	defer func() { must(nil, m.JS.DeleteStream(ctx, name)) }()
	if objects {
		_, err = m.Objects(ctx, "b", Site{Name: "here", Adopts: true})
	} else {
		_, _, err = m.KeyValue(ctx, "b", 0, leastSize)
	}
	return err
}

func TestSettingsThatCouldLoseDataAreRefusedByName(t *testing.T) {
	m := newMaker(t)
	for want, change := range map[string]func(*config){
		"retention limits, not interest":  func(c *config) { c.Retention = jetstream.InterestPolicy },
		"retention limits, not workqueue": func(c *config) { c.Retention = jetstream.WorkQueuePolicy },
		"not in memory":                   func(c *config) { c.Storage = jetstream.MemoryStorage },
		"persist_mode":                    func(c *config) { c.PersistMode = jetstream.AsyncPersistMode },
		"discard new":                     func(c *config) { c.Discard = jetstream.DiscardOld },
		"discard_new_per_subject":         func(c *config) { c.DiscardNewPerSubject, c.MaxMsgsPerSubject = true, 1 },
		"no max_msgs":                     func(c *config) { c.MaxMsgs = 100 },
		"max_age":                         func(c *config) { c.MaxAge = time.Hour },
		"max_msgs_per_subject":            func(c *config) { c.MaxMsgsPerSubject *= -1 },
		"no mirror":                       func(c *config) { c.Subjects, c.Mirror = nil, &jetstream.StreamSource{Name: "other"} },
		"no sources":                      func(c *config) { c.Sources = []*jetstream.StreamSource{{Name: "other"}} },
		"sealed":                          func(c *config) { c.Sealed = true },
		"no_ack":                          func(c *config) { c.NoAck = true },
		"allow_msg_counter":               func(c *config) { c.AllowMsgCounter, c.Discard = true, jetstream.DiscardOld },
		"the subject $":                   func(c *config) { c.Subjects = []string{"other.>"} },
		"subject_transform": func(c *config) {
			c.SubjectTransform = &jetstream.SubjectTransformConfig{Source: ">", Destination: "other.>"}
		},
	} {
		for _, objects := range []bool{false, true} {
			if err := openReadyMade(t, m, objects, change); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("object store %t: got %v, want %q", objects, err, want)
			}
		}
	}
	err := openReadyMade(t, m, true, func(c *config) { c.DenyPurge, c.AllowRollup = true, false })
	if err == nil || !strings.Contains(err.Error(), "no deny_purge; allow_rollup_hdrs") {
		t.Errorf("got %v, want both settings named", err)
	}
}

func TestHarmlessSettingsAreAccepted(t *testing.T) {
	m := newMaker(t)
	for _, objects := range []bool{false, true} {
		err := openReadyMade(t, m, objects, func(c *config) {
			c.MaxBytes, c.MaxMsgSize, c.Compression, c.FirstSeq = 1<<20, 4<<10, jetstream.S2Compression, 100
			c.MaxMsgsPerSubject *= 5 // -5 is no limit too
			c.RePublish = &jetstream.RePublish{Source: ">", Destination: "audit.>", HeadersOnly: true}
		})
		if err != nil {
			t.Errorf("object store %t: %v", objects, err)
		}
	}
}

func TestAShareCountsReplicasAsTheAccountDoes(t *testing.T) {
	half := share{divisor: 2, atMost: 1 << 40}
	tier := jetstream.Tier{Limits: jetstream.AccountLimits{MaxStore: 60 << 20}}
	if got := half.of(&jetstream.AccountInfo{Tier: tier}, 3); got != 10<<20 {
		t.Errorf("without tiers: got %d", got)
	}
	if got := half.of(&jetstream.AccountInfo{Tiers: map[string]jetstream.Tier{"R3": tier}}, 3); got != 30<<20 {
		t.Errorf("with tiers: got %d", got)
	}
}
