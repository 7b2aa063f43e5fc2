package cluster_test

import (
	"log/slog"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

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
