package file

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/topoc-dev/topoc/runtime/topo"
)

func TestFilesRollBySize(t *testing.T) {
	l := newLake(t)
	r := l.start(partSpec{folder: byParity}.with(RollSize(7)), 1).writeUpTo(9).snapshot().complete()
	l.hasFiles("")
	r.commit()
	l.hasFiles("[0 2 4] [1 3 5]")
	l.must(r.writeUpTo(11).stop())
	l.hasFiles("[0 2 4] [6 8 10] [1 3 5] [7 9]")
	l.hasStages(0)
}

func TestFilesRollByAge(t *testing.T) {
	for _, checkpointing := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			l := newLake(t)
			var opts []topo.Option
			if checkpointing {
				opts = append(opts, topo.Checkpoints(t.TempDir(), time.Second))
			}
			// A number comes each second, and after the fourth none until the stop.
			ctx, stop := context.WithCancel(t.Context())
			spec := partSpec{folder: func(t numbered) string { return fmt.Sprint(t.N / 3) }}.with(RollAge(10*time.Second + time.Millisecond))
			job := sinkJob{count: 1000, bolt: func(t *topo.Task) (numberHandler, error) {
				write, err := spec.at(l.root)(t)
				return func(ctx context.Context, n numbered) error {
					if n.N < 4 || n.N == 19 {
						return write(ctx, n)
					}
					return nil
				}, err
			}}
			ended := make(chan error)
			go func() { ended <- job.topology().Run(ctx, opts...) }()
			began := time.Now()
			for _, moment := range []struct {
				millisecond time.Duration
				files       string
			}{{10_900, ""}, {12_500, "[0 1 2]"}, {13_900, "[0 1 2]"}, {15_500, "[0 1 2] [3]"}, {25_000, "[0 1 2] [3]"}} {
				time.Sleep(moment.millisecond*time.Millisecond - time.Since(began))
				synctest.Wait()
				l.hasFiles(moment.files)
			}
			stop()
			l.must(<-ended)
			l.hasFiles("[0 1 2] [3] [19]")
			l.hasStages(0)
		})
	}
}

func TestAFailedJobPublishesEachRowOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, checkpoints := newLake(t), topo.Checkpoints(t.TempDir(), 2300*time.Millisecond)
		job := sinkJob{count: 20, tasks: 3, bolt: partSpec{folder: byParity}.with(RollAge(5*time.Second), Zstd()).at(l.root), atSpout: crashAt(12)}
		l.refused(job.topology().Run(t.Context(), checkpoints), "crashed at 12")
		taken := l.takeAway()
		job.tasks, job.atSpout = 2, nil
		for range 2 { // the second start finds the job finished
			l.must(job.topology().Run(t.Context(), checkpoints))
			taken = append(taken, l.takeAway()...)
			l.wantEachOnce(taken, 20)
			l.hasStages(0)
		}
	})
}

func TestAFinishedJobRepeatsItsLastCommit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, checkpoints := newLake(t), topo.Checkpoints(t.TempDir(), 2300*time.Millisecond)
		failing := watched(func(step diskStep) error {
			if strings.HasPrefix(step.to, "odd=1") {
				return errors.New("the disk has failed")
			}
			return nil
		})
		spec := partSpec{folder: byParity}
		l.refused(sinkJob{count: 4, bolt: spec.with(failing).at(l.root)}.topology().Run(t.Context(), checkpoints), "the disk has failed")
		l.hasFiles("[0 2]")
		l.must(sinkJob{count: 4, bolt: spec.at(l.root)}.topology().Run(t.Context(), checkpoints))
		l.hasFiles("[0 2] [1 3]")
		l.hasStages(0)
	})
}

func TestWithoutCheckpointsAFailedRunPublishesWhatItHas(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLake(t)
		l.refused(sinkJob{count: 9, bolt: partSpec{}.at(l.root), atSpout: crashAt(3)}.topology().Run(t.Context()), "crashed at 3")
		l.hasFiles("[0 1 2]")
		l.hasStages(0)
	})
}

func TestLargeFilesAreWhole(t *testing.T) {
	const count = 20_000 // more than a buffer
	for _, spec := range []partSpec{{}, partSpec{}.with(Gzip()), partSpec{}.with(Zstd()), {format: listFormat{"v1"}}} {
		l := newLake(t)
		l.start(spec, 1).writeUpTo(count / 2).checkpoint().writeUpTo(count).crash()
		l.must(l.start(spec, 1).writeUpTo(count).stop())
		l.wantEachOnce(l.takeAway(), count)
	}
}

// paddedFormat has rows of 32 KiB, which are finished as nothing.
type paddedFormat struct{ listFormat }

func (paddedFormat) Append(dst []byte, _ *numbered) ([]byte, error) {
	return append(dst, make([]byte, 32<<10)...), nil
}

func (paddedFormat) Convert(io.Writer, []byte, io.Reader) error { return nil }

func TestManyFoldersTakeBoundedMemoryAndDescriptors(t *testing.T) {
	const folders = 600
	l := newLake(t)
	descriptors := func() int {
		entries, _ := os.ReadDir("/proc/self/fd") // where there is one
		return len(entries)
	}
	spec := partSpec{format: paddedFormat{}, folder: func(t numbered) string { return fmt.Sprint(t.N) }}
	r := l.start(spec.with(watched(nil)), 1)
	before := descriptors()
	r.writeUpTo(folders)
	if inMemory := (folders - len(l.staged("*-rows"))) * 32 << 10; inMemory > partBufferLimit {
		t.Errorf("%d bytes are in memory", inMemory)
	}
	if r.checkpoint(); descriptors() > before {
		t.Errorf("%d descriptors are open, and %d were before", descriptors(), before)
	}
	if l.must(r.stop()); len(l.parts()) != folders {
		t.Errorf("%d files are published", len(l.parts()))
	}
}

func TestBadFoldersRejectTheirTuples(t *testing.T) {
	l := newLake(t)
	outside, name := filepath.Join(l.folder, "outside"), ""
	r := l.start(partSpec{format: listFormat{"v1"}, folder: func(numbered) string { return name }}, 1)
	l.must(errors.Join(os.Mkdir(outside, 0o777), os.WriteFile(filepath.Join(l.root, "file"), nil, 0o666)))
	stage := filepath.Base(l.staged("")[0])
	cases := map[string]string{
		"..":                            "could lead outside the root",
		"a/../../outside":               "could lead outside the root",
		"/outside":                      "absolute path",
		"a\x00":                         "control character",
		"a\nb":                          "control character",
		"a\xff":                         "not UTF-8",
		`..\outside`:                    "backslash",
		"a//b":                          "is empty",
		"a/":                            "is empty",
		"a/./b":                         "starts with a dot",
		stage:                           "starts with a dot",
		strings.Repeat("a", 256):        "a name in it has 256 bytes, and the most is 255",
		strings.Repeat("a/", 384) + "a": "it has 769 bytes, and the most is 768",
		"file":                          "file is a file or a symbolic link",
		"file/a":                        "file is a file or a symbolic link",
		"PART-1767225600001-abc-0000-0000000001.csv": "like those of the sink's files",
	}
	for link, target := range map[string]string{"up": "../outside", "absolute": outside, "in": stage, "dangling": "nowhere"} {
		if os.Symlink(target, filepath.Join(l.root, link)) == nil {
			cases[link], cases[link+"/a"] = "a symbolic link", "a symbolic link"
		}
	}
	for name = range cases {
		l.refused(r.writers[0](t.Context(), numbered{9}), cases[name])
	}
	name = "unused"
	l.refused(r.writers[0](t.Context(), numbered{-1}), "the number is negative")

	for _, name = range []string{"", strings.Repeat("a", 255), "ü/a..b/c d"} {
		r.writeUpTo(r.next + 1)
	}
	l.must(r.stop())
	l.wantEachOnce(l.takeAway(), 3)
	if entries, _ := os.ReadDir(outside); len(entries) > 0 || exists(filepath.Join(l.root, "a")) || exists(filepath.Join(l.root, "unused")) {
		t.Errorf("a rejected tuple has made a folder; outside there is %v", entries)
	}
}

func TestPartitionEscapesAsHiveDoes(t *testing.T) {
	for _, c := range [][3]string{
		{"day", "2026-03-01", "day=2026-03-01"},
		{"at", "10:30 +01", "at=10%3A30 +01"},
		{"path", `../a\b`, "path=..%2Fa%5Cb"},
		{"k=", "100%", "k%3D=100%25"},
		{".k", "Zürich\x00\xff\uFFFD", "%2Ek=Zürich%00%FF\uFFFD"},
		{"k", "", "k=__HIVE_DEFAULT_PARTITION__"},
	} {
		if got := Partition(c[0], c[1]); got != c[2] {
			t.Errorf("Partition(%q, %q) = %q, want %q", c[0], c[1], got, c[2])
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.SliceOfN(rapid.Byte(), 1, 30)
		key, value := string(text.Draw(t, "key")), string(text.Draw(t, "value"))
		name := Partition(key, value)
		if plain, _ := url.PathUnescape(name); checkFolder(name) != nil || plain != key+"="+value || strings.Count(name, "=") != 1 || strings.Contains(name, "/") {
			t.Fatalf("%q reads as %q, with the error %v", name, plain, checkFolder(name))
		}
	})
}

type oddExtension struct{ listFormat }

func (oddExtension) Extension() string { return "/../x" }

func TestPartitionedSinkRefusesBadArguments(t *testing.T) {
	for says, spec := range map[string]partSpec{
		"file.RollSize(0) must be positive":  partSpec{}.with(RollSize(0)),
		"file.RollAge(-1s) must be positive": partSpec{}.with(RollAge(-time.Second)),
		"leave out file.Overwrite()":         {format: CSVFormat[numbered](Overwrite())},
		"leave out file.Gzip()":              partSpec{format: listFormat{}}.with(Gzip()),
		`extension is "/../x"`:               {format: oddExtension{}},
	} {
		l := newLake(t)
		if l.refused(l.start(spec, 1).Close(), says); exists(l.root) {
			t.Errorf("the root is made, though the start is refused with %q", says)
		}
	}
	l := newLake(t)
	l.must(os.WriteFile(l.root, nil, 0o666))
	l.refused(l.start(partSpec{}, 1).Close(), "not a directory")
	l.root = ""
	l.refused(l.start(partSpec{}, 1).Close(), "the root must name a folder")
}

func TestNamesSortAcrossRunsAndFreshStarts(t *testing.T) {
	l := newLake(t)
	spec := partSpec{}.with(RollSize(1), watched(nil))
	l.start(spec, 1).writeUpTo(11).checkpoint().crash()
	l.must(l.start(spec, 1).writeUpTo(13).stop())
	afresh := l.otherJob()
	afresh.held = 13
	l.must(afresh.start(spec, 1).writeUpTo(15).stop())
	got := l.takeAway()
	if !slices.IsSortedFunc(got, func(a, b numbered) int { return int(a.N - b.N) }) {
		t.Errorf("in the order of their names, the files have %v", got)
	}
	l.wantEachOnce(got, 15)
}
