package rehearsal

import (
	"fmt"
	"log/slog"
	"slices"
)

// A Scenario is one life of a job. It needs an input or an output of its own.
type Scenario struct {
	Name                          string
	inCluster, withoutCheckpoints bool
	steps                         []step
}

func (s Scenario) play(c connector, log *slog.Logger) error {
	return (&job{connector: c, log: log, inCluster: s.inCluster, withoutCheckpoints: s.withoutCheckpoints}).play(s.steps)
}

func scenario(name string, parts ...[]step) Scenario {
	return Scenario{Name: name, steps: slices.Concat(parts...)}
}

func clusterScenario(name string, parts ...[]step) Scenario {
	s := scenario(name, parts...)
	s.inCluster = true
	return s
}

func uncheckpointedScenario(name string, parts ...[]step) Scenario {
	s := scenario(name, parts...)
	s.withoutCheckpoints = true
	return s
}

// moments are the life of a run with two tasks, cut wherever it can be killed.
var moments = []struct {
	name  string
	steps []step
}{
	{"before the constructors", then(launch(2))},
	{"after the constructors", then(construct)},
	{"after the start", then(start)},
	{"after the first records", then(work, idle)},
	{"after one task's snapshot", then(snapshotFirst, work)},
	{"after all snapshots", then(snapshotOthers)},
	{"after a checkpoint", then(work, complete)},
	{"after one task's commit", then(commitFirst)},
	{"after all commits", then(commit)},
	{"after an abandoned checkpoint", then(snapshotFirst, abandon, work, snapshotAll, abandon)},
	{"after a checkpoint that follows abandoned ones", uncommitted},
	{"after a commit that a snapshot has overtaken", then(work, snapshotAll, commit)},
}

// commonScenarios are for sources and sinks alike.
func commonScenarios() []Scenario {
	all := []Scenario{uncheckpointedScenario("no checkpoints", begin(2), then(work, idle, work, rest, drain, closeRun))}
	var life []step
	for i, m := range moments {
		life = slices.Concat(life, m.steps)
		if i > 0 {
			all = append(all, scenario("crash "+m.name, life, then(crash), begin(2), checkpointed, then(rest), stop))
		}
		// When the predecessor wakes, its successor has records that are published, prepared and only written.
		all = append(all, clusterScenario("freeze "+m.name, life, then(freeze),
			begin(2), checkpointed, uncommitted, then(work, wake, commit), uncommitted, then(crash), toTheEnd(2)))
	}
	all = append(all,
		scenario("no kill", life, then(complete, commit, rest), stop),
		scenario("stop and go on", begin(2), then(work), stop, begin(2), then(work), stop, toTheEnd(2)),
		scenario("start after the end", toTheEnd(2), toTheEnd(2), toTheEnd(3)),
		scenario("crash before the last commit", begin(2), then(work, rest, drain, snapshotAll, complete, crash), toTheEnd(2)),
		scenario("crashes during the restart", begin(2), checkpointed, uncommitted, then(work, crash),
			then(launch(2), construct, crash), then(launch(2), startFirst, crash), begin(2), then(crash), toTheEnd(2)),
		scenario("checkpoints with no records", begin(2), then(snapshotAll, complete, commit), checkpointed,
			then(snapshotAll, complete, crash), begin(2), then(snapshotAll, complete, crash), toTheEnd(2)),
		scenario("renames", begin(2), checkpointed, uncommitted, then(commitFirst, crash, rename), begin(2), then(crash),
			begin(3), uncommitted, then(commitFirst, crash, rename), begin(2), uncommitted, then(crash), toTheEnd(2)),
		// Nothing closes, as after a power cut, so what a checkpoint holds must be safe by itself.
		clusterScenario("freeze for good", begin(2), checkpointed, uncommitted, then(work, freeze), toTheEnd(2)),
		clusterScenario("freeze during the restart", begin(2), uncommitted, then(crash, launch(2), construct, freeze),
			begin(2), checkpointed, uncommitted, then(wake, crash), toTheEnd(2)),
		clusterScenario("wake before the successor's first checkpoint", begin(2), uncommitted, then(work, freeze),
			begin(2), then(work, snapshotAll, wake, complete, crash), toTheEnd(2)),
		clusterScenario("wake after the end", begin(2), uncommitted, then(work, freeze), toTheEnd(2), then(wake)),
		clusterScenario("freeze and rescale", begin(3), uncommitted, then(work, freeze),
			begin(2), checkpointed, uncommitted, then(wake, crash), toTheEnd(3)),
	)
	for _, tasks := range [][2]int{{1, 3}, {3, 1}, {2, 3}, {3, 2}} {
		from, to := tasks[0], tasks[1]
		all = append(all, scenario(fmt.Sprintf("rescale from %d to %d and back", from, to),
			begin(from), checkpointed, uncommitted, then(work, commitFirst, crash),
			begin(to), checkpointed, uncommitted, then(crash), toTheEnd(from)))
	}
	return append(all, scenario("crash during a rescale", begin(3), uncommitted, then(work, snapshotAll, crash),
		then(launch(2), startFirst, crash), toTheEnd(1)))
}
