// Package kafkatest gives tests a real Kafka broker, and skips them where there is none.
package kafkatest

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/topoc-dev/topoc/internal/testservers"
)

// The environment variables.
const (
	JarsVar     = "TOPOC_KAFKA_JARS" // the folder of kafka_2.13 and its dependencies
	AddrVar     = "TOPOC_KAFKA_ADDR" // of the shared broker
	SASLAddrVar = "TOPOC_KAFKA_SASL_ADDR"
)

// The logins, by SASL/PLAIN. User may do anything, and Limited what its ACLs allow.
const (
	User     = "admin"
	Limited  = "limited"
	Password = "for-the-tests"
)

// hangLimit only turns a hang into a failure.
const hangLimit = 90 * time.Second

// A Broker is a cluster of one node. It makes no topic unless it is asked to.
type Broker struct {
	t              testing.TB
	addr, saslAddr string
	server         *Server // nil for the shared one
}

// Shared returns the broker that all tests share.
func Shared(t testing.TB) *Broker {
	t.Helper()
	const what = "a Kafka broker"
	return &Broker{t: t, addr: testservers.Need(t, AddrVar, what), saslAddr: testservers.Need(t, SASLAddrVar, what)}
}

// Start starts a broker for this test alone, with further properties as "key=value".
func Start(t testing.TB, properties ...string) *Broker {
	t.Helper()
	server, err := Launch(jars(t), QuickStart, properties...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := server.Close(); err != nil {
			t.Error(err)
		}
	})
	return &Broker{t: t, addr: server.Addr, saslAddr: server.SASLAddr, server: server}
}

func jars(t testing.TB) string {
	t.Helper()
	return testservers.Need(t, JarsVar, "Java and Kafka's jars")
}

// Java returns a command that has Kafka's jars on its class path.
func Java(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	return java(jars(t), QuickStart, args...)
}

// Name returns a name for a topic or a group that no other test has.
func Name(testing.TB) string { return testservers.UniqueName() }

// Addr is where clients need no login, and may do anything.
func (b *Broker) Addr() string { return b.addr }

// SASLAddr is where clients log in.
func (b *Broker) SASLAddr() string { return b.saslAddr }

// Options returns those of a client of [Broker.Addr].
func (b *Broker) Options() []kgo.Opt { return []kgo.Opt{kgo.SeedBrokers(b.addr)} }

// Kill ends a broker from [Start] as kill -9 does.
func (b *Broker) Kill() { b.server.process.End(os.Kill) }

// Restart kills a broker from [Start] if it is running, and starts it on the same ports and folder.
func (b *Broker) Restart() {
	b.t.Helper()
	b.Kill()
	if err := b.server.start(); err != nil {
		b.t.Fatal(err)
	}
}

func (b *Broker) client(t testing.TB) *kgo.Client {
	t.Helper()
	client, err := kgo.NewClient(kgo.SeedBrokers(b.addr), kgo.MetadataMinAge(10*time.Millisecond))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return client
}

// Admin returns a client that is closed with the test.
func (b *Broker) Admin(t testing.TB) *kadm.Client {
	t.Helper()
	return kadm.NewClient(b.client(t))
}

// Topic makes a topic with configs as "key=value", and returns its name once it can be
// written to. It is deleted with the test.
func (b *Broker) Topic(t testing.TB, partitions int, configs ...string) string {
	t.Helper()
	client, name, byKey := b.client(t), Name(t), map[string]*string{}
	for _, config := range configs {
		key, value, _ := strings.Cut(config, "=")
		byKey[key] = &value
	}
	ctx, cancel := context.WithTimeout(context.Background(), hangLimit)
	defer cancel()
	admin := kadm.NewClient(client)
	if _, err := admin.CreateTopic(ctx, int32(partitions), 1, byKey, name); err != nil {
		t.Fatal(err)
	}
	if b.server == nil {
		t.Cleanup(func() { _, _ = admin.DeleteTopic(context.Background(), name) }) // the test may have done it
	}
	for !leadsAll(ctx, client, name, partitions) {
		if ctx.Err() != nil {
			t.Fatalf("the topic %s got no leader", name)
		}
		time.Sleep(5 * time.Millisecond)
	}
	return name
}

// leadsAll asks the broker itself, since the client would back off for long.
func leadsAll(ctx context.Context, client *kgo.Client, topic string, partitions int) bool {
	asked := kmsg.ListOffsetsRequestTopic{Topic: topic}
	for index := range int32(partitions) {
		partition := kmsg.NewListOffsetsRequestTopicPartition()
		partition.Partition, partition.Timestamp = index, -1
		asked.Partitions = append(asked.Partitions, partition)
	}
	request := kmsg.NewPtrListOffsetsRequest()
	request.Topics = append(request.Topics, asked)
	response, err := request.RequestWith(ctx, client.SeedBrokers()[0])
	if err != nil {
		return false
	}
	for _, partition := range response.Topics[0].Partitions {
		if partition.ErrorCode != 0 {
			return false
		}
	}
	return true
}
