package timed

import (
	"io/fs"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/topoc-dev/topoc/runtime/topo"
)

// deploy runs a version over some events of the partition p0, and stops it.
func (v versions) deploy(topology *topo.Topology, events ...Event) {
	v.t.Helper()
	v.topic.send("p0", events...)
	v.start(topology)
	v.stop()
}

// upgrade runs a test of a job that keeps checkpoints.
func upgrade(t *testing.T, test func(t *testing.T, v versions)) {
	t.Helper()
	scenario(t, func(t *testing.T, j *job) {
		j.keepCheckpoints()
		test(t, versions{j, newTopic()})
	})
}

func TestARaisedLagOnASourceReopensNothing(t *testing.T) {
	upgrade(t, func(t *testing.T, v versions) {
		v.deploy(v.first(), event("a", 90), event("b", 100))
		v.handled.want("a@90 #1")

		v.start(v.grown())
		v.topic.send("p0", event("c", 94), event("d", 95), event("e", 150))
		v.wantWatermark("count", at(95))
		wantEqual(t, "late tuples", v.task("events").Late, 1)
		// From here on the new lag applies.
		v.topic.send("p0", event("f", 160), event("g", 100))
		v.wantWatermark("count", at(100))
		v.handled.want("d+@95 #1")
		wantEqual(t, "late tuples", v.task("events").Late, 1)
	})
}

func TestANewSplitStartsAtTheStoredWatermark(t *testing.T) {
	upgrade(t, func(t *testing.T, v versions) {
		v.deploy(v.first(), event("a", 100))
		v.topic.send("new", event("b", 94), event("c", 95))
		v.topic.send("p0", event("d", 200))
		v.start(v.first(), topo.Parallelism("events", 2))
		v.wantWatermark("count", at(95))
		tasks := v.tasks("events")
		wantEqual(t, "late tuples", tasks[0].Late+tasks[1].Late, 1)
		v.topic.end()
		v.wantSuccess()
		v.handled.want("c@95 #1", "a@100 #1", "d@200 #1")
	})
}

func TestAStatelessTimedBoltCanBeRemovedAndAddedAgain(t *testing.T) {
	upgrade(t, func(_ *testing.T, v versions) {
		v.deploy(v.first(), event("a", 100))
		v.deploy(v.grown(), event(dropped, 200))
		v.handled.want("a@100 #1")
		v.start(v.first())
		v.wantWatermark("audit", at(195))
	})
}

func TestAFieldCanBeAddedToAStreamWithHeldTuples(t *testing.T) {
	upgrade(t, func(_ *testing.T, v versions) {
		v.deploy(v.first(), event("a", 2), event("b", 1), event("a", 3))
		v.handled.want()
		v.topic.send("p0", event("a", 2))
		v.topic.end()
		v.launch(v.grown())
		v.wantSuccess()
		v.handled.want("b@1 #1", "a@2 #1", "a+@2 #2", "a@3 #3")
	})
}

func TestAnAddedTTLCountsFromTheRestore(t *testing.T) {
	upgrade(t, func(_ *testing.T, v versions) {
		v.deploy(v.first(), event("kept", 0), event("gone", 0), event("mover", 1005))
		v.handled.take()
		v.topic.send("p0", event("kept", 1100), event("gone", 1101))
		v.topic.end()
		v.launch(v.grown())
		v.wantSuccess()
		v.handled.want("mover@1005 #1", "kept+@1100 #2", "gone+@1101 #1")
	})
}

func TestARemovedTTLKeepsTheKeys(t *testing.T) {
	upgrade(t, func(_ *testing.T, v versions) {
		v.deploy(v.grown(), event("a", 0), event(dropped, 70))
		v.handled.want("a+@0 #1")
		v.topic.send("p0", event("a", 1000))
		v.topic.end()
		v.launch(v.first())
		v.wantSuccess()
		v.handled.want("a@1000 #2")
	})
}

func TestAnOrderedInputOrATimerCanBeRemovedOnlyWithNothingPending(t *testing.T) {
	t.Run("held tuples", func(t *testing.T) {
		upgrade(t, func(_ *testing.T, v versions) {
			v.deploy(v.first(), event("a", 0), event("b", 1))
			v.launch(v.bare())
			v.wantFailure("input Copy of count holds 2 tuples", "no longer ordered")
		})
	})
	t.Run("a timer", func(t *testing.T) {
		upgrade(t, func(_ *testing.T, v versions) {
			v.deploy(v.first(), event("timed", 0), event(dropped, 10))
			v.launch(v.bare())
			v.wantFailure("timer due of count has 1 pending", "removed")
		})
	})
	t.Run("nothing", func(t *testing.T) {
		upgrade(t, func(_ *testing.T, v versions) {
			v.deploy(v.first(), event("a", 0), event("timed", 0), event(dropped, 70))
			v.handled.want("a@0 #1", "timed@0 #1", "due timed@60")
			v.deploy(v.bare(), event("a", 70))
			v.handled.want("a@70 #2")
			v.deploy(v.first(), event("a", 71), event(dropped, 80))
			v.handled.want("a@71 #3")
		})
	})
}

func TestARaisedLagOnABoltIsRefusedByName(t *testing.T) {
	upgrade(t, func(_ *testing.T, v versions) {
		v.deploy(v.first(), event("a", 100))
		v.launch(v.lagged())
		v.wantFailure("bolt relay", "2000-01-01T00:01:35Z", "count", "`watermark lag`")
		v.deploy(v.first(), event("a", 200))
		v.handled.want("a@100 #1")
	})
}

func TestAWatermarkCanBeSetBackOnce(t *testing.T) {
	upgrade(t, func(_ *testing.T, v versions) {
		v.deploy(v.first(), event("a", 90), event("a", 100))
		v.handled.want("a@90 #1")
		v.launch(v.lagged())
		v.wantFailure("-drop-state count.watermark")

		v.start(v.lagged(), topo.DropState("count.watermark"))
		v.topic.send("p0", event("b", 94))
		v.wantWatermark("count", at(35))
		v.stop()
		v.deploy(v.lagged(), event("a", 200))
		v.handled.want("a@100 #2")
	})
}

func TestHeldTuplesThatHaveLostTheirTimeCanBeDroppedOnce(t *testing.T) {
	upgrade(t, func(_ *testing.T, v versions) {
		v.deploy(v.first(), event("a", 90), event("a", 100))
		v.handled.want("a@90 #1")
		v.launch(v.retimed())
		v.wantFailure("behind its watermark", "-drop-state count.Copy")
		for _, e := range []Event{event("a", 101), event("a", 200)} {
			v.topic.send("p0", e)
			v.start(v.retimed(), topo.DropState("count.Copy"))
			v.stop()
		}
		v.handled.want("a@101 #2")
	})
}

func TestALagOnABoltCanBeKeptOrLowered(t *testing.T) {
	upgrade(t, func(_ *testing.T, v versions) {
		v.deploy(v.lagged(), event("a", 90), event("a", 100))
		v.deploy(v.lagged())
		v.handled.want()
		v.start(v.first())
		v.handled.want("a@90 #1")
	})
}

func TestARefusedRestoreChangesNoFile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		v, dir := versions{newJob(t, 1), newTopic()}, t.TempDir()
		v.place = []topo.Option{topo.Checkpoints(dir, time.Hour)}
		v.deploy(v.first(), event("a", 100))
		before := filesIn(t, dir)
		for _, refused := range []*topo.Topology{v.lagged(), v.bare()} {
			v.launch(refused)
			v.wantFailure("cannot start from checkpoint")
			wantEqual(t, "the folder", filesIn(t, dir), before)
		}
	})
}

func filesIn(t *testing.T, dir string) map[string]string {
	t.Helper()
	folder, files := os.DirFS(dir), map[string]string{}
	must(t, fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(folder, path)
		files[path] = string(data)
		return err
	}))
	return files
}
