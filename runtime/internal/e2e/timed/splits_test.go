package timed

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/topo"
)

func TestMoreTasksThanPartitions(t *testing.T) {
	scenario(t, func(_ *testing.T, j *job) {
		p := newTopic("p0", "p1")
		j.start(NewSources(sources{job: j, plain: p.read}), topo.Parallelism("plain", 5))
		p.send("p0", event("a", 10), event("a", 40))
		j.handled.want()
		p.send("p1", event("b", 12), event("b", 30))
		j.handled.want("a@10", "b@12")
		j.wantWatermark("watch", at(25))

		p.send("p1", event("b", 25), event("b", 90))
		j.handled.want("b@25", "b@30")
		p.end()
		j.wantSuccess()
		j.handled.want("a@40", "b@90")
		j.late.want()
	})
}

func TestAPartitionThatNeverHadAnEventIsPassedOverWithIdle(t *testing.T) {
	for _, tasks := range []int{1, 2, 3} {
		t.Run(fmt.Sprint("tasks=", tasks), func(t *testing.T) {
			scenario(t, func(_ *testing.T, j *job) {
				p := newTopic("busy", "empty")
				j.start(NewSources(sources{job: j, idling: p.read}), topo.Parallelism("idling", tasks))
				p.send("busy", event("a", -900))
				pass(50 * time.Second)
				p.send("busy", event("a", -800))
				j.handled.want()
				pass(15 * time.Second)
				j.handled.want("a@-900")
				j.wantWatermark("watch", at(-805))

				// What it gives now is judged by the watermark that it has followed to.
				p.send("empty", event("b", -806), event("b", -805))
				j.late.want("b@-806 behind -805")
				// It is active again, and so holds time back.
				p.send("busy", event("a", -700))
				j.wantWatermark("watch", at(-805))
				p.end()
				j.wantSuccess()
				j.handled.want("b@-805", "a@-800", "a@-700")
			})
		})
	}
}

func TestAPartitionThatNeverHadAnEventIsNamedWithoutIdle(t *testing.T) {
	const warning = "a silent split holds event time back"
	for _, tasks := range []int{1, 2} {
		t.Run(fmt.Sprint("tasks=", tasks), func(t *testing.T) {
			scenario(t, func(t *testing.T, j *job) {
				p := newTopic("busy", "empty")
				j.start(NewSources(sources{job: j, plain: p.read}), topo.Parallelism("plain", tasks))
				p.send("busy", event("a", 10), event("a", 100))
				pass(55 * time.Second)
				wantEqual(t, "warnings within a minute", len(j.logs.with(warning)), 0)
				pass(10 * time.Second)
				wantEqual(t, "warnings of the empty partition", len(j.logs.with(warning, "component=plain", "split=empty", "`idle`")), 1)
				// The other one is silent too by now, but holds nothing back.
				pass(10 * time.Minute)
				wantEqual(t, "warnings", len(j.logs.with(warning)), 1)
				j.handled.want()

				p.send("empty", event("b", 0), event("b", 50))
				j.handled.want("b@0", "a@10")
				j.late.want()
			})
		})
	}
}

func TestFilesNamedNewestFirst(t *testing.T) {
	const count = 70 // more than a task has open at once
	dir := t.TempDir()
	var paths, want []string
	for i := range count {
		text := "key,at\n"
		for _, second := range []int{i * hour, i*hour + minute} {
			text += "a," + at(second).Format(time.RFC3339) + "\n"
			want = append(want, fmt.Sprint("a@", second))
		}
		// As with rotated logs, the names too sort newest first.
		path := filepath.Join(dir, fmt.Sprintf("log-%02d.csv", count-i))
		must(t, os.WriteFile(path, []byte(text), 0o600))
		paths = append(paths, path)
	}
	slices.Reverse(paths)
	for _, tasks := range []int{1, 3} {
		t.Run(fmt.Sprint("tasks=", tasks), func(t *testing.T) {
			scenario(t, func(_ *testing.T, j *job) {
				j.launch(NewSources(sources{job: j, files: paths}), topo.Parallelism("strict", tasks))
				j.wantSuccess()
				j.handled.want(want...)
			})
		})
	}
}

func TestEachPartitionDecidesWhatIsLateInIt(t *testing.T) {
	for _, source := range []string{"plain", "parse"} {
		t.Run(source, func(t *testing.T) {
			scenario(t, func(_ *testing.T, j *job) {
				p := newTopic()
				p.send("p0", event("a", 100), event("a", 95), event("a", 94))
				p.send("p1", event("b", 10), event("b", 94), event("b", 88))
				p.end()
				app := sources{job: j, plain: p.read}
				if source == "parse" {
					app = sources{job: j, lines: p.read}
				}
				j.launch(NewSources(app))
				j.wantSuccess()
				j.handled.want("b@10", "b@94", "a@95", "a@100")
				j.late.wantInAnyOrder("a@94 behind 95", "b@88 behind 89")
			})
		})
	}
}

func TestEqualTimesGoBySourceThenSplitThenTheirOrderInIt(t *testing.T) {
	scenario(t, func(_ *testing.T, j *job) {
		p, q := newTopic("p0", "p1"), newQueue()
		j.start(NewSources(sources{job: j, plain: p.read, strict: q.blocking}), topo.Parallelism("plain", 2))
		q.send(event("b", 1), event("a", 1))
		settle()
		p.send("p1", event("d", 1), event("c", 1))
		settle()
		p.send("p0", event("f", 1), event("e", 1))
		p.end()
		close(q)
		j.wantSuccess()
		j.handled.want("f@1", "e@1", "d@1", "c@1", "b@1", "a@1")
	})
}

func TestATimerFiresOnEveryTaskWhileTheSenderBlocks(t *testing.T) {
	const tasks, keys = 4, 40
	for _, blocksInSameCall := range []bool{false, true} {
		t.Run(fmt.Sprint("sameCall=", blocksInSameCall), func(t *testing.T) {
			scenario(t, func(t *testing.T, j *job) {
				q := newQueue()
				in := q.blocking
				if blocksInSameCall {
					in = q.inOneCall
				}
				var seen [tasks]bool
				j.start(NewSources(sources{job: j, plain: in, timeout: 10 * time.Second, watch: func(t *WatchTask, _ Event) { seen[t.Index()] = true }}),
					topo.Parallelism("watch", tasks))
				var want []string
				for i := range keys {
					q.send(event(fmt.Sprint("k", i), 0))
					want = append(want, fmt.Sprintf("due k%d@10", i))
				}
				q.send(event("mover", 15))
				j.handled.want() // the watermark is at the timers, and not past them
				wantEqual(t, "the tasks that have timers", seen, [tasks]bool{true, true, true, true})

				// This goes to one task. The others get no tuple that the watermark could ride on.
				q.send(event("mover", 16))
				pass(5 * time.Millisecond)
				wantEqual(t, "timers fired", len(j.handled.with("due")), keys)
				j.handled.wantInAnyOrder(want...)
			})
		})
	}
}
