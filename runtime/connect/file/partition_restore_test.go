package file

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var inPairs = partSpec{opts: []RollOption{RollSize(6)}}

func (l *lake) refusesToStart(spec partSpec, words string) {
	l.Helper()
	staged, files := l.staged("*"), l.files()
	l.refused(l.start(spec, 1).Close(), words)
	if l.hasFiles(files); !slices.Equal(l.staged("*"), staged) {
		l.Errorf("a refused start has changed %q to %q", staged, l.staged("*"))
	}
}

func TestOpenFilesOfGoneTasksArePublishedInOrder(t *testing.T) {
	l := newLake(t)
	l.start(partSpec{}, 3).writeUpTo(6).checkpoint().writeUpTo(9).snapshot().crash()
	r := l.start(partSpec{}, 1).writeUpTo(8)
	l.hasFiles("")
	r.checkpoint()
	l.hasFiles("[0 3] [1 4] [2 5]")
	l.hasStages(1)
	l.must(r.stop())
	l.hasFiles("[0 3] [1 4] [2 5] [6 7]")
	l.hasStages(0)
}

func TestCrashesInARowDoNotPileUpStages(t *testing.T) {
	l := newLake(t)
	l.start(partSpec{}, 1).writeUpTo(2).checkpoint().crash()
	for range 3 {
		l.start(partSpec{}, 1).writeUpTo(4).snapshot().crash()
		l.hasStages(2)
	}
	l.epoch-- // the clock is set back
	l.must(l.start(partSpec{}, 1).writeUpTo(4).stop())
	l.hasFiles("[0 1] [2 3]")
	l.hasStages(0)
}

func TestRestartWithAnotherFormat(t *testing.T) {
	list := func(version string) partSpec { return partSpec{format: listFormat{version}} }
	for name, c := range map[string]struct {
		before, after partSpec
		extensions    string
		refusal       string
	}{
		"CSV to JSON Lines":    {partSpec{}, partSpec{format: JSONLinesFormat[numbered]()}, ".csv .jsonl", ""},
		"gzip to zstd":         {partSpec{}.with(Gzip()), partSpec{}.with(Zstd()), ".csv.gz .csv.zst", ""},
		"zstd to a converter":  {partSpec{}.with(Zstd()), list("v1"), ".csv.zst .list", ""},
		"plain to gzip":        {partSpec{}, partSpec{}.with(Gzip()), ".csv .csv.gz", ""},
		"a header it can read": {list("v1"), list("v2"), ".list .list", ""},
		"a header it cannot":   {list("v2"), list("v1"), "", "cannot finish: version v2 is too new; run the earlier program and stop it"},
		"a converter to CSV":   {list("v1"), partSpec{}, "", "they are for .list files, and the sink now writes .csv"},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLake(t)
			l.start(c.before, 1).writeUpTo(2).checkpoint().crash()
			if c.refusal != "" {
				l.refusesToStart(c.after, c.refusal)
				l.must(l.start(c.before, 1).stop())
			}
			l.must(l.start(c.after, 1).writeUpTo(4).stop())
			l.hasFiles("[0 1] [2 3]")
			if got := regexp.MustCompile(`\S*-\d{10}`).ReplaceAllString(strings.Join(l.parts(), " "), ""); c.refusal == "" && got != c.extensions {
				t.Errorf("the extensions are %q, want %q", got, c.extensions)
			}
		})
	}
}

func TestRolledFilesNeedNoConverter(t *testing.T) {
	l := newLake(t)
	l.start(partSpec{format: listFormat{"v1"}}.with(RollSize(1)), 1).writeUpTo(2).snapshot().complete().crash()
	l.must(l.start(partSpec{}, 1).stop())
	l.hasFiles("[0] [1]")
}

func TestLostRowsRefuseTheStart(t *testing.T) {
	cut := func(path string) error { return os.Truncate(path, 3) }
	for name, c := range map[string]struct {
		entry  string
		damage func(string) error
		says   string
	}{
		"a rolled file is gone": {"1-rows", os.Remove, "checkpoint 1 has staged rows for part-"},
		"an open file is gone":  {"2-rows", os.Remove, "which are lost"},
		"a rolled file is cut":  {"1-rows", cut, "1-rows has been cut from 6 bytes to 3"},
		"an open file is cut":   {"2-rows", cut, "2-rows has been cut from 4 bytes to 3"},
		"the stage is gone":     {"", os.RemoveAll, "checkpoint 1 needs a folder that was removed"},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLake(t)
			l.start(inPairs, 1).writeUpTo(3).snapshot().complete().crash()
			l.must(c.damage(l.staged(c.entry)[0]))
			l.refusesToStart(inPairs, c.says)
		})
	}
}

func TestAnOldMarkMayBeRemoved(t *testing.T) {
	l := newLake(t)
	r := l.start(inPairs, 1).writeUpTo(1).checkpoint()
	l.must(os.Remove(l.staged("published-0")[0]))
	r.writeUpTo(3).checkpoint().crash()
	l.must(l.start(inPairs, 1).stop())
	l.hasFiles("[0 1] [2]")
	l.hasStages(0)
}

func TestRowsThatAreLostDuringTheRunEndIt(t *testing.T) {
	for name, spec := range map[string]partSpec{"plain": {}, "compressed": partSpec{}.with(Gzip())} {
		t.Run(name, func(t *testing.T) {
			for _, newRows := range []int64{0, 1} {
				l := newLake(t)
				r := l.start(spec, 1).writeUpTo(1).checkpoint()
				l.must(os.Remove(l.staged("1-rows")[0]))
				l.refused(r.writeUpTo(1+newRows).stop(), "staged rows were removed during the run")

				l = newLake(t)
				r = l.start(spec, 1).writeUpTo(1).checkpoint()
				l.must(os.Truncate(l.staged("1-rows")[0], 1))
				l.refused(r.writeUpTo(1+newRows).stop(), "has been cut from 4 bytes to 1")
			}
		})
	}
}

func TestRepeatedCommitLeavesTheUsersFoldersAlone(t *testing.T) {
	l := newLake(t)
	spec := partSpec{folder: byParity}
	l.must(l.start(spec, 2).writeUpTo(4).stop())
	l.must(os.RemoveAll(l.root))
	l.must(l.start(spec, 1).stop())
	if entries, _ := os.ReadDir(l.root); len(entries) > 0 {
		t.Errorf("the root has %v", entries)
	}

	l.start(spec.with(RollSize(1)), 1).writeUpTo(6).checkpoint().crash()
	l.must(os.RemoveAll(filepath.Join(l.root, "odd=0")))
	l.must(os.WriteFile(filepath.Join(l.root, "odd=0"), nil, 0o666))
	l.must(l.start(spec, 1).stop())
	l.hasFiles("[5]")
}

func TestCommitGoesOnOnceAFileIsOutOfTheWay(t *testing.T) {
	l := newLake(t)
	spec, folder := partSpec{folder: byParity}, filepath.Join(l.root, "odd=0")
	r := l.start(spec, 1).writeUpTo(1)
	l.must(os.RemoveAll(folder))
	l.must(os.WriteFile(folder, nil, 0o666))
	l.refused(r.stop(), "odd=0 is a file or a symbolic link, where a folder is needed")
	l.must(os.Remove(folder))
	l.must(l.start(spec, 1).stop())
	l.hasFiles("[0]")
}

func TestGoingBackToAnOlderCheckpoint(t *testing.T) {
	const published = "a checkpoint later than 1 has published files"
	for name, c := range map[string]struct {
		goOn    func(*lakeRun)
		refusal string
	}{
		"nothing was published since":  {func(r *lakeRun) { r.writeUpTo(2).checkpoint().crash() }, ""},
		"a later one is not committed": {func(r *lakeRun) { r.writeUpTo(4).snapshot().complete().crash() }, ""},
		"the run has published":        {func(r *lakeRun) { r.writeUpTo(3).checkpoint().crash() }, published},
		"a later run has published": {func(r *lakeRun) {
			r.crash()
			r.lake.start(partSpec{}, 2).checkpoint().crash()
		}, published},
		"the run has ended": {func(r *lakeRun) { r.lake.must(r.stop()) }, "or that a later checkpoint was done with"},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLake(t)
			spec := partSpec{}.with(RollSize(8))
			r := l.start(spec, 1).writeUpTo(1).checkpoint()
			older := l.latest
			c.goOn(r)
			if l.latest, l.held = older, 1; c.refusal != "" {
				l.refusesToStart(spec, c.refusal)
				return
			}
			l.must(l.start(spec, 1).writeUpTo(5).stop())
			l.wantEachOnce(l.takeAway(), 5)
			l.hasStages(0)
		})
	}
}

func TestJobsShareARoot(t *testing.T) {
	l := newLake(t)
	live, crashed := l.otherJob(), l.otherJob().otherJob()
	running := live.launch(partSpec{}, 1, false).begin().writeUpTo(1)
	crashed.start(partSpec{}, 1).writeUpTo(2).snapshot().complete().crash()
	l.must(l.start(partSpec{}, 1).writeUpTo(3).stop())
	if warnings := strings.Count(l.log.String(), "another job has crashed and left staged files"); warnings != 1 {
		t.Errorf("want one warning in the log:\n%s", l.log)
	}
	l.must(running.each(running.Drain).Close())
	l.must(crashed.start(partSpec{}, 1).stop())
	l.hasFiles("[0 1 2] [0] [0 1]")
	l.hasStages(0)
}

func TestStagesThatNoCheckpointCanListAreRemoved(t *testing.T) {
	for _, checkpointing := range []bool{false, true} {
		l := newLake(t)
		isDead := false
		r := l.launch(inPairs.with(watched(func(diskStep) error {
			if isDead {
				return os.ErrClosed
			}
			return nil
		})), 2, checkpointing).begin().writeUpTo(5)
		isDead = true
		r.crash()
		l.hasStages(2)
		l.must(l.otherJob().start(partSpec{}, 1).stop())
		l.hasStages(0)
		l.hasFiles("")
	}
}

func TestStoredFormOfPartitionedFiles(t *testing.T) {
	l := newLake(t)
	r := l.start(partSpec{format: listFormat{"v1"}, folder: byParity}.with(RollSize(18)), 1).writeUpTo(3).checkpoint()
	defer r.crash()
	const want = `[{"lineage":"LINEAGE","epoch":1767225600001,"task":0,"checkpoint":1,"value":{"before":0,` +
		`"rolled":[{"staged":"1-encoded","path":"odd=0/all/part-1767225600001-LINEAGE-0000-0000000001.list","size":7}],` +
		`"open":[{"staged":"2-rows","path":"odd=1/all/part-1767225600001-LINEAGE-0000-0000000002.list","size":10}],` +
		`"form":{"converter":".list","header":"djE="}}}]`
	lineage := lineageOfPart(filepath.Base(l.parts()[0]))
	section := l.latest.Sections[0]
	if got := strings.ReplaceAll(string(section.Data), lineage, "LINEAGE"); got != want {
		t.Errorf("stored\n%s, want\n%s", got, want)
	}
	if section.State != "partitioned files in "+filepath.ToSlash(l.root) {
		t.Errorf("the state's name is %q", section.State)
	}
	stage := filepath.Join(l.root, "."+lineage+"-1767225600001-0.staged")
	if got, want := l.staged("*"), []string{filepath.Join(stage, "2-rows"), filepath.Join(stage, "published-1")}; !slices.Equal(got, want) {
		t.Errorf("staged %q, want %q", got, want)
	}

	l = newLake(t)
	r = l.start(partSpec{}.with(Zstd()), 1).writeUpTo(1).checkpoint()
	stored := string(l.latest.Sections[0].Data)
	l.must(r.stop())
	if stored += string(l.latest.Sections[0].Data); !strings.Contains(stored, `"form":{"compression":".zst"}`) || !strings.HasSuffix(stored, `"last":true}}]`) {
		t.Errorf("stored %s", stored)
	}
}
