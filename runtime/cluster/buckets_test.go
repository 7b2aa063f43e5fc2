package cluster_test

import (
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/topoc-dev/topoc/internal/testservers/natstest"
)

// plainName is a job's name that its buckets have as it is.
const plainName = "orders"

func jetStreamOf(node *natstest.Node) jetstream.JetStream {
	return must(jetstream.New(node.Connect(), jetstream.WithDefaultTimeout(patience)))
}

// streamOf returns what the first release made for a bucket of the job plainName.
func streamOf(kind string) jetstream.StreamConfig {
	bucket := "topoc-" + kind + "-" + plainName
	c := jetstream.StreamConfig{Discard: jetstream.DiscardNew, AllowRollup: true}
	if kind == "checkpoints" {
		c.Name, c.Subjects = "OBJ_"+bucket, []string{"$O." + bucket + ".C.>", "$O." + bucket + ".M.>"}
		return c
	}
	c.Name, c.Subjects, c.MaxMsgsPerSubject, c.DenyDelete = "KV_"+bucket, []string{"$KV." + bucket + ".>"}, 1, true
	if kind == "leases" {
		c.MaxAge = longLease
	}
	return c
}

// awaitWhileRunning is await for a condition that cannot come once a worker has ended.
func (j *job) awaitWhileRunning(workers []*process, condition func() bool) {
	j.t.Helper()
	j.await("the workers", func() bool {
		for _, p := range workers {
			select {
			case <-p.done:
				j.t.Fatalf("a worker ended with %v", p.err)
			default:
			}
		}
		return condition()
	})
}

// stopAtHalf runs two workers until they have saved half of the numbers.
func (j *job) stopAtHalf(flags ...string) {
	j.t.Helper()
	workers := j.startAll(2, flags...)
	j.awaitWhileRunning(workers, func() bool { return j.committed.Load() == half })
	stopAll(workers...)
}

func TestEveryReadyMadeBucketIsChecked(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"job", "leases", "latest", "checkpoints"} {
		t.Run(kind, func(t *testing.T) {
			node := serverFor(t)
			config := streamOf(kind)
			config.Retention = jetstream.InterestPolicy
			must(jetStreamOf(node).CreateStream(t.Context(), config))
			j := newJob(t, node.URL(), "-job="+plainName, withCheckpoints)
			j.limit.Store(total)
			j.start().failsWith(config.Name, "retention")
			j.wantEpochsFrom()
		})
	}
}

func TestAnAccountThatRequiresMaxBytes(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ server, account, stream int64 }{
		"no other limit":      {1 << 40, -1, -1},
		"a small account":     {1 << 40, 2 << 20, -1},
		"small streams":       {1 << 40, -1, 200 << 10},
		"a small server":      {16 << 20, -1, -1},
		"all of these limits": {64 << 20, 32 << 20, 4 << 20},
	} {
		t.Run(name, func(t *testing.T) {
			node := serverFor(t, func(o *server.Options) { o.JetStreamMaxStore = c.server })
			requireMaxBytes(t, node, c.account, c.stream)
			for _, name := range []string{"first", "second"} {
				j := newJob(t, node.URL(), "-job="+name, "-workers=2", withCheckpoints)
				j.stopAtHalf()
				j.finish(j.startAll(2)...)
				j.wantEpochsFrom(0, half)
			}
		})
	}
}

func requireMaxBytes(t *testing.T, node *natstest.Node, account, stream int64) {
	err := node.Running().GlobalAccount().UpdateJetStreamLimits(map[string]server.JetStreamAccountLimits{"": {
		MaxBytesRequired: true, MaxStore: account, StoreMaxStreamBytes: stream, MaxStreams: -1, MaxConsumers: -1,
	}})
	if err != nil {
		t.Fatal(err)
	}
}

func TestAnAccountWithNoRoomForTheBuckets(t *testing.T) {
	node := serverFor(t)
	requireMaxBytes(t, node, 1<<20, -1)
	must(jetStreamOf(node).CreateStream(t.Context(), jetstream.StreamConfig{Name: "other", MaxBytes: 1 << 20}))
	newJob(t, node.URL(), "-job="+plainName).start().failsWith("topoc-job-"+plainName, "max_bytes_required", "raise")
}

func TestAClusterThatRequiresMaxBytes(t *testing.T) {
	t.Parallel()
	natstest.EachRelease(t, func(t *testing.T, r natstest.Release) {
		nodes := r.Cluster(t, "jetstream { max_file_store: 64MB }", "no_auth_user: ada",
			"accounts { A { jetstream { max_bytes_required: true }, users: [{user: ada, password: "+secret+"}] } }")
		j := newJob(t, nodes.URL(), "-workers=2", withCheckpoints)
		j.mayLapse = true
		j.finish(j.startAll(2)...)
	})
}
