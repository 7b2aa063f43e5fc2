package cluster_test

import (
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/topoc-dev/topoc/internal/testservers/natstest"
	"github.com/topoc-dev/topoc/runtime/cluster"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// inDomain returns the configuration of a server in a domain, or in none.
func inDomain(domain string) string {
	if domain == "" {
		return ""
	}
	return fmt.Sprintf("jetstream { domain: %q }", domain)
}

// ping is among the subjects that a job's login may use.
const ping = "topoc." + plainName + ".ping"

// linkedServers returns a hub and a leaf node of it, once they are linked.
func linkedServers(t *testing.T, r natstest.Release, hubConfig, leafConfig string) (hub, leaf *natstest.Node) {
	addr := natstest.FreeAddr(t)
	hub = r.Server(t, hubConfig, fmt.Sprintf("leafnodes { listen: %q }", addr))
	leaf = r.Server(t, leafConfig, fmt.Sprintf(`leafnodes { remotes: [{url: "nats://%s"}] }`, addr))
	must(hub.Connect().Subscribe(ping, func(m *nats.Msg) { _ = m.Respond(nil) }))
	nc := leaf.Connect()
	newJob(t, "").await("the leaf link", func() bool {
		_, err := nc.Request(ping, nil, time.Second)
		return err == nil
	})
	return hub, leaf
}

// makeReleaseBuckets makes the streams for checkpoints as the first release did.
func makeReleaseBuckets(t *testing.T, js jetstream.JetStream) {
	for _, kind := range []string{"checkpoints", "latest"} {
		must(js.CreateStream(t.Context(), streamOf(kind)))
	}
}

func TestLinkedSitesRunJobsOfOneName(t *testing.T) {
	t.Parallel()
	natstest.EachRelease(t, testLinkedSites)
}

func testLinkedSites(t *testing.T, r natstest.Release) {
	for name, c := range map[string]struct {
		hub, leaf string
		prepare   func(*testing.T, jetstream.JetStream)
	}{
		"new buckets":           {"hub", "leaf", func(*testing.T, jetstream.JetStream) {}},
		"no domains":            {"", "", func(*testing.T, jetstream.JetStream) {}},
		"the release's buckets": {"hub", "leaf", makeReleaseBuckets},
		"only one domain":       {"", "C", makeReleaseBuckets},
		"ready-made buckets": {"hub", "leaf", func(t *testing.T, js jetstream.JetStream) {
			must(js.CreateObjectStore(t.Context(), jetstream.ObjectStoreConfig{Bucket: "topoc-checkpoints-" + plainName}))
			must(js.CreateKeyValue(t.Context(), jetstream.KeyValueConfig{Bucket: "topoc-latest-" + plainName}))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			hub, leaf := linkedServers(t, r, inDomain(c.hub), inDomain(c.leaf))
			sites := []*natstest.Node{hub, leaf}
			var jobs []*job
			for _, site := range sites {
				c.prepare(t, jetStreamOf(site))
				jobs = append(jobs, newJob(t, site.URL(), "-job="+plainName, "-workers=2", "-checkpoint-interval=1h"))
			}
			// Each site stops at a position of its own, so it cannot pass with the other's state.
			positions := []int64{300, 700}
			var workers [][]*process
			for i, j := range jobs {
				j.limit.Store(positions[i])
				workers = append(workers, j.startAll(2))
			}
			for i, j := range jobs {
				j.awaitWhileRunning(workers[i], func() bool { return j.emitted.Load() == positions[i] })
			}
			stopAll(workers[0]...)
			objects := must(jetStreamOf(leaf).Stream(t.Context(), streamOf("checkpoints").Name))
			if n := objects.CachedInfo().State.Msgs; n != 0 {
				t.Errorf("the leaf has %d messages of the hub's checkpoint", n)
			}
			stopAll(workers[1]...)
			for i, j := range jobs {
				j.finish(j.startAll(2)...)
				j.wantEpochsFrom(0, positions[i])
			}
		})
	}
}

// Two sites' epochs have one id if they begin in the same millisecond.
func TestEpochsOfOneIDShareNoSubject(t *testing.T) {
	t.Parallel()
	hub, leaf := linkedServers(t, natstest.Release{}, inDomain("hub"), inDomain("leaf"))
	record := fmt.Appendf(nil, `{"epoch":{"id":%d}}`, time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC).UnixMilli())
	var subjects []string
	for _, site := range []*natstest.Node{hub, leaf} {
		js := jetStreamOf(site)
		must(js.CreateStream(t.Context(), streamOf("job")))
		must(js.Publish(t.Context(), "$KV.topoc-job-"+plainName+".record", record))
		j := newJob(t, site.URL(), "-job="+plainName, "-workers=2")
		workers := j.startAll(2)
		j.awaitHalf()
		subs := must(site.Running().Subsz(&server.SubszOptions{Subscriptions: true})).Subs
		for _, sub := range subs {
			if strings.HasPrefix(sub.Subject, "topoc.") && sub.Subject != ping && !slices.Contains(subjects, sub.Subject) {
				subjects = append(subjects, sub.Subject)
			}
		}
		j.finish(workers...)
	}
	if len(subjects) != 4 {
		t.Errorf("four workers listened on %q", subjects)
	}
}

func TestWorkersAtALeafUseTheHubsDomain(t *testing.T) {
	t.Parallel()
	natstest.EachRelease(t, func(t *testing.T, r natstest.Release) {
		useTheHubsDomain(t, r, inDomain("leaf"))
	})
	t.Run("no JetStream at the leaf", func(t *testing.T) { useTheHubsDomain(t, natstest.Release{}, "jetstream: false") })
	t.Run("the documented permissions", func(t *testing.T) {
		_, rest, _ := strings.Cut(string(must(os.ReadFile("../../docs/deployment.md"))), "```hcl")
		block, _, _ := strings.Cut(rest, "```")
		atTheLeaf := strings.NewReplacer("wordcount", plainName, "$WORDCOUNT_PASSWORD", secret, "$JS.API.", "$JS.hub.API.", "$KV.", "$JS.hub.API.$KV.")
		useTheHubsDomain(t, natstest.Release{}, atTheLeaf.Replace(block)+"no_auth_user: "+plainName)
	})
}

func useTheHubsDomain(t *testing.T, r natstest.Release, leafConfig string) {
	hub, leaf := linkedServers(t, r, inDomain("hub"), leafConfig)
	j := newJob(t, leaf.URL(), "-job="+plainName, "-nats-domain=hub", "-workers=2", withCheckpoints)
	j.stopAtHalf()
	// The hub's own clients reach the same job without naming the domain.
	option := cluster.Connection(leaf.Connect(), cluster.Job{Name: plainName, Workers: 2, Domain: "hub"})
	j.finish(j.startWith(append(parse(t, withCheckpoints), option)...), j.start("-nats", hub.URL(), "-nats-domain="))
	j.wantEpochsFrom(0, half)
}

func TestALeafsJobOutlivesARestartOfTheHub(t *testing.T) {
	t.Parallel()
	hub, leaf := linkedServers(t, natstest.Release{}, inDomain("hub"), inDomain("leaf"))
	j := newLapsingJob(t, leaf.URL(), "-nats-domain=hub", "-workers=2", withCheckpoints)
	workers := j.startAll(2)
	j.awaitCheckpoint()
	j.forgetThePast()
	hub.Kill()
	j.awaitLog("rolling back")
	hub.Restart()
	j.finish(workers...)
	j.wantResumed()
}

// The first release asked for no permission to update a stream.
func TestALoginThatMayNotUpdateStreams(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		domain  string
		prepare func(*testing.T, jetstream.JetStream)
		warns   bool
	}{
		"new buckets":           {"hub", func(*testing.T, jetstream.JetStream) {}, false},
		"no domain":             {"", makeReleaseBuckets, false},
		"the release's buckets": {"hub", makeReleaseBuckets, true},
	} {
		t.Run(name, func(t *testing.T) {
			node := serverFor(t, denyUpdates, func(o *server.Options) { o.JetStreamDomain = c.domain })
			c.prepare(t, jetStreamOf(node))
			j := newJob(t, node.URL())
			log := topo.Logger(slog.With("test", j.name))
			j.finish(j.startWith(append(parse(t, "-nats", node.URL(), "-job", plainName, withCheckpoints), log)...))
			if lines := logs.with(j.name, "leaf link", "STREAM.UPDATE"); len(lines) > 0 != c.warns {
				t.Errorf("the warnings are %q", lines)
			}
		})
	}
	t.Run("direct gets", func(t *testing.T) {
		node := serverFor(t, denyUpdates)
		must(jetStreamOf(node).CreateKeyValue(t.Context(), jetstream.KeyValueConfig{Bucket: "topoc-latest-" + plainName}))
		newJob(t, node.URL(), "-job", plainName, withCheckpoints).start().failsWith("lacks a permission", "allow_direct", "STREAM.UPDATE")
	})
}

func denyUpdates(o *server.Options) {
	deny := &server.SubjectPermission{Deny: []string{"$JS.API.STREAM.UPDATE.>"}}
	o.NoAuthUser, o.Users = "ada", []*server.User{{Username: "ada", Password: secret, Permissions: &server.Permissions{Publish: deny}}}
}
