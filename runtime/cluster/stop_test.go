package cluster_test

import (
	"log/slog"
	"sync/atomic"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/topoc-dev/topoc/runtime/topo"
)

const noLastCheckpoint = "could not complete its last checkpoint"

func TestAStopThatNATSCutsShortFails(t *testing.T) {
	server := serverFor(t)
	j, workers := killServerUnderTwoWorkers(t, server)
	for _, p := range workers {
		p.stop()
	}
	for _, p := range workers {
		p.failsWith(noLastCheckpoint)
	}
	server.Restart()
	j.finish(j.startAll(2)...)
	j.wantResumed()
}

func TestAStopThatIsCutShortAfterItsCheckpointSucceeds(t *testing.T) {
	server := serverFor(t)
	j := newLapsingJob(t, server.URL(), withCheckpoints)
	var closing atomic.Bool
	j.onClose = func() error {
		if closing.CompareAndSwap(true, false) {
			server.Kill()
			<-t.Context().Done() // so the lease lapses first
		}
		return nil
	}
	worker := j.start()
	j.awaitCheckpoint()
	closing.Store(true)
	stopAll(worker)
	j.awaitLog("cut short after its last checkpoint")
}

func TestAStopWhileWaitingForNATSFails(t *testing.T) {
	server := serverFor(t)
	j := newLapsingJob(t, server.URL(), withCheckpoints)
	worker := j.start()
	j.awaitCheckpoint()
	standby := j.start()
	j.awaitLog("standby")
	j.forgetThePast()
	server.Kill()
	j.awaitLog("rolling back")
	stopAll(standby) // which had nothing to save
	worker.stop()
	worker.failsWith(noLastCheckpoint)
}

// Only worker 0 writes the list of checkpoints, so the other never sees NATS fail.
func TestAStopWhileNATSHoldsUpWorkerZeroFails(t *testing.T) {
	server := serverFor(t)
	j := newJob(t, server.URL(), "-workers=2", withCheckpoints)
	j.name = "list-takes-no-writes" // which stands unchanged in the stream's name
	workers := j.startAll(2)
	j.awaitCheckpoint()
	js, err := jetstream.New(server.Connect())
	if err != nil {
		t.Fatal(err)
	}
	list, err := js.Stream(t.Context(), "KV_topoc-latest-"+j.name)
	if err != nil {
		t.Fatal(err)
	}
	config := list.CachedInfo().Config
	config.Subjects = []string{"elsewhere"}
	if _, err := js.UpdateStream(t.Context(), config); err != nil {
		t.Fatal(err)
	}
	j.await("a failed start on both", func() bool { return len(logs.with(j.name, "could not start together")) >= 2 })
	for _, p := range workers {
		p.stop()
	}
	for _, p := range workers {
		p.failsWith(noLastCheckpoint)
	}
}

func TestAStopAfterAnOutageHasEndedSucceeds(t *testing.T) {
	server := serverFor(t)
	j, workers := killServerUnderTwoWorkers(t, server)
	j.await("both rollbacks", func() bool { return len(logs.with(j.name, "rolling back")) >= 2 })
	workers[1].stop()
	workers[1].failsWith(noLastCheckpoint)
	server.Restart()
	j.await("a long wait for members", func() bool { return len(logs.with(j.name, "waiting with 1 of 2")) >= 2 })
	stopAll(workers[0])
}

func TestAStopWhileWaitingForMembersSucceeds(t *testing.T) {
	server := serverFor(t)
	j := newJob(t, server.URL(), "-workers=2", withCheckpoints)
	kill := j.startMortal(server, 2, withCheckpoints)
	survivor := j.start()
	j.awaitCheckpoint()
	kill()
	j.awaitLog("rolling back")
	stopAll(survivor)
}

func TestAServerWithoutRoomFailsTheJob(t *testing.T) {
	full := serverFor(t, func(o *server.Options) { o.JetStreamMaxStore = 1 })
	newJob(t, full.URL(), withCheckpoints).start().failsWith("insufficient")
}

func TestAWorkerLogsToTheJobsLogger(t *testing.T) {
	server := serverFor(t)
	j := newLapsingJob(t, server.URL(), withCheckpoints)
	var own logBook
	options := parse(t, append(j.flags, "-job", j.name)...)
	worker := j.startWith(append(options, topo.Logger(slog.New(slog.NewTextHandler(&own, nil))))...)
	await := func(text string) { j.await(text, func() bool { return len(own.with(text)) > 0 }) }
	j.awaitCheckpoint()
	server.Kill()
	await("connection to NATS is lost")
	await("rolling back")
	server.Restart()
	await("connected to NATS again")
	j.finish(worker)
	if stray := logs.with(j.name); len(stray) > 0 {
		t.Errorf("the default logger got %q", stray)
	}
}
