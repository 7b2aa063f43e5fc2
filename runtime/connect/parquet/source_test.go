package parquet_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	pq "github.com/parquet-go/parquet-go"

	"github.com/topoc-dev/topoc/runtime/connect/connecttest"
	"github.com/topoc-dev/topoc/runtime/connect/file"
	"github.com/topoc-dev/topoc/runtime/connect/parquet"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/format"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func TestReadPassesTheConnectorTests(t *testing.T) {
	for mode, opts := range map[string][]parquet.Option{"to the end": nil, "followed": {parquet.Follow()}} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel() // following is mostly waiting
			connecttest.TestSource(t, func(t *testing.T) connecttest.Source[person] {
				folder, files := t.TempDir(), 0
				return connecttest.Source[person]{
					Record: personOf,
					Add: func(part int, records []person) error {
						files++
						put(t, filepath.Join(folder, fmt.Sprintf("part=%d/%03d.parquet", part, files)), encode(records))
						return nil
					},
					New: func(t *topo.Task, out *topo.Emitter[person]) (topo.Spout, error) {
						return parquet.Read(t, out, []string{folder}, opts...)
					},
					Follows: opts != nil,
				}
			})
		})
	}
}

func TestPathsFoldersAndGlobs(t *testing.T) {
	root := filepath.Join(t.TempDir(), "_lake[1]")
	for n, name := range []string{"a/1.parquet", "a/b/2", "c.parquet", "d/_k=v/3.parquet", "_kept/4.parquet"} {
		put(t, filepath.Join(root, name), encode(people(n, n+1)))
	}
	for _, name := range []string{"_SUCCESS", "a/.1.parquet.crc", "a/_temporary/0/5.parquet", ".staging/6.parquet"} {
		put(t, filepath.Join(root, name), nil)
	}
	reads(t, root, people(0, 4))
	t.Chdir(root)
	for paths, want := range map[string][]person{
		".": people(0, 4), "*": people(0, 4), "a/": people(0, 2), "c.parquet a a/*": {personOf(2), personOf(0), personOf(1)},
		"[ac]*": people(0, 3), "a/**/*.parquet": people(0, 1), "_kept": people(4, 5), "_k*/*": people(4, 5),
	} {
		job := readJob[person]{paths: strings.Fields(paths)}
		succeeds(t, job.run(t.Context(), 0))
		same(t, job.got, want)
	}
	for path, want := range map[string]string{"none": "none", "*.csv": "no file matches *.csv", "[": "syntax error in pattern", "_SUCCESS": "_SUCCESS: the file is empty"} {
		_, err := read[person](t, path)
		failsWith(t, err, want)
	}
	failsWith(t, new(readJob[person]).run(t.Context(), 0), "no paths")
	reads[person](t, t.TempDir(), nil)
}

func TestFieldsGoByName(t *testing.T) {
	type stored struct {
		Extra []string `json:"extra"`
		Label string   `json:"Full Name"`
		ID    int8     `json:"ID"`
	}
	path := put(t, filepath.Join(t.TempDir(), "a"), encode([]stored{{[]string{"x"}, "é1", 1}}))
	reads(t, path, people(1, 2), parquet.Column("name", "full_name"))
	reads(t, path, []person{{ID: 1}}, parquet.Optional("name"))

	_, err := read[person](t, path)
	failsWith(t, err, path, `field name has no column "name" among "extra", "Full Name", "ID"`, "parquet.Column", "parquet.Optional")
	_, err = read[person](t, path, parquet.Column("name", "extra"))
	failsWith(t, err, path, `field name (string) cannot be read from the column "extra", of type LIST`)
	_, err = read[one[int64]](t, path, parquet.Column("v", "full name"))
	failsWith(t, err, `field v (int64) cannot be read from the column "Full Name", of type STRING`)
	_, err = read[one[time.Time]](t, path, parquet.Column("v", "id"))
	failsWith(t, err, "field v (time) cannot be read")
	_, err = read[one[*int64]](t, path)
	failsWith(t, err, "no field has a column")
	_, err = read[one[time.Duration]](t, path, parquet.Column("v", "id"))
	failsWith(t, err, "parquet.DurationUnit")
	reads(t, path, []one[time.Duration]{{time.Minute}}, parquet.Column("v", "id"), parquet.DurationUnit(time.Minute))

	path = put(t, path, encode([]one[format.Point]{{}}))
	_, err = read[one[person]](t, path)
	failsWith(t, err, `in field v: field id has no column "id" among "x", "y"`)
	for want, opt := range map[string]parquet.Option{
		"must be positive": parquet.DurationUnit(0), "is nil": parquet.TimeZone(nil), `has no field "nom"`: parquet.Optional("nom"),
	} {
		_, err = read[person](t, path, opt)
		failsWith(t, err, want)
	}
}

func TestFoldersSupplyMissingFields(t *testing.T) {
	type sale struct {
		ID   int64     `json:"id"`
		Day  time.Time `json:"day"`
		Hour *uint8    `json:"hour"`
		Shop string    `json:"shop"`
	}
	root, day := t.TempDir(), time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	put(t, filepath.Join(root, "shop=outer/day=2026-03-01/hour=07/id=9/shop=a%2Fb/x=y.parquet"), encode(people(1, 2)))
	put(t, filepath.Join(root, "shop=x 100%/day=2026-03-01/hour=__HIVE_DEFAULT_PARTITION__/a"), encode(people(2, 3)))
	put(t, filepath.Join(root, "shop=z/day=2026-03-01", file.Partition("shop", ""), "a"), encode(people(3, 4)))
	reads(t, root, []sale{{1, day, new(uint8(7)), "a/b"}, {2, day, nil, "x 100%"}, {3, day, nil, ""}})

	_, err := read[sale](t, put(t, filepath.Join(root, "shop=a/day=soon/a"), encode(people(0, 1))))
	failsWith(t, err, "row 1: field day, from the folder day=soon: ")
}

func TestBadRowsGoToTheHandler(t *testing.T) {
	path := put(t, filepath.Join(t.TempDir(), "a"), encode([]one[[]*int64]{{[]*int64{new(int64(1))}}, {[]*int64{nil, new(int64(2))}}, {[]*int64{new(int64(128))}}, {}}))
	got, err := read[one[[]int8]](t, path)
	failsWith(t, err, path+": row 2: field v[]: the value is NULL; declare the field optional", "parquet.OnBadRow")
	if bad, ok := errors.AsType[parquet.BadRow](err); !ok || bad.Row != 2 || len(got) != 1 {
		t.Errorf("after %v, the error is %#v", got, err)
	}
	var causes []string
	reads(t, path, []one[[]int8]{{[]int8{1}}, {}}, parquet.OnBadRow(func(bad parquet.BadRow) error {
		causes = append(causes, fmt.Sprintf("%d %.32v", bad.Row, bad.Err))
		return nil
	}))
	same(t, causes, []string{"2 field v[]: the value is NULL; de", "3 field v[]: 128 does not fit int8"})
	_, err = read[one[[]int8]](t, path, parquet.OnBadRow(func(parquet.BadRow) error { return errors.New("enough") }))
	failsWith(t, err, "enough")
}

func TestResumingChecksTheFile(t *testing.T) {
	const rows = 20000
	root, state := t.TempDir(), topo.Checkpoints(t.TempDir(), time.Hour)
	original := encode(people(0, rows))
	path := put(t, filepath.Join(root, "a.parquet"), original)
	job := readJob[person]{paths: []string{root}}
	succeeds(t, job.run(t.Context(), 1500, state))
	read := fmt.Sprint(len(job.got))

	put(t, path, encode(people(1, rows+1)))
	failsWith(t, job.run(t.Context(), 0, state), path, "replaced after "+read+" of its rows")
	succeeds(t, os.Remove(path))
	failsWith(t, job.run(t.Context(), 0, state), path, "is gone, and only "+read+" of its 20000 rows")

	put(t, path, original) // a copy will do
	job.opts = []parquet.Option{parquet.Follow()}
	succeeds(t, job.run(t.Context(), 0, state, topo.UntilCaughtUp()))
	put(t, path, encode(people(0, 1)))
	failsWith(t, job.run(t.Context(), 0, state, topo.UntilCaughtUp()), path, "replaced after 20000")

	// A file that was read to its end may go, and its name is then free.
	succeeds(t, os.Remove(path))
	succeeds(t, job.run(t.Context(), 0, state, topo.UntilCaughtUp()))
	put(t, path, encode(people(rows, rows+1)))
	succeeds(t, job.run(t.Context(), 0, state, topo.UntilCaughtUp()))
	if !slices.Equal(job.got, people(0, rows+1)) {
		t.Errorf("%d tuples came, or in another order", len(job.got))
	}
}

func TestAFileThatChangesWhileItIsReadIsRefused(t *testing.T) {
	tuples := make([]one[int64], 50000)
	tuples[0].V = -1 // a bad row, for the handler's sake
	path := put(t, filepath.Join(t.TempDir(), "a"), encode(tuples))
	_, err := read[one[uint8]](t, path, parquet.OnBadRow(func(parquet.BadRow) error {
		return os.WriteFile(path, encode(tuples[:10]), 0o666)
	}))
	failsWith(t, err, path+": the file was changed while it was read")
}

func TestFollowWaitsForAFileToBeComplete(t *testing.T) {
	root, state := filepath.Join(t.TempDir(), "later"), topo.Checkpoints(t.TempDir(), time.Hour)
	job := readJob[person]{paths: []string{root}, opts: []parquet.Option{parquet.Follow()}}
	data := encode(people(0, 3))
	succeeds(t, job.run(t.Context(), 0, state, topo.UntilCaughtUp()))
	for _, size := range []int{0, 4, len(data) - 1, len(data)} {
		same(t, job.got, nil)
		put(t, filepath.Join(root, "a"), data[:size])
		succeeds(t, job.run(t.Context(), 0, state, topo.UntilCaughtUp()))
	}
	same(t, job.got, people(0, 3))
	same(t, strings.Count(job.log.String(), "still being written"), 3)

	put(t, filepath.Join(root, "b"), []byte("id,name\n"))
	failsWith(t, job.run(t.Context(), 0, state, topo.UntilCaughtUp()), "is not Parquet")
}

func TestTimedFilesAreReadTogether(t *testing.T) {
	const files, rows = 3, 5000
	type moment struct {
		At time.Time `json:"at"`
	}
	root := t.TempDir()
	for f := range files {
		moments := make([]moment, rows)
		for i := range moments {
			moments[i].At = time.Unix(int64(i*files+f), 0)
		}
		succeeds(t, pq.WriteFile(filepath.Join(root, fmt.Sprint(f)), moments)) // not zstd, whose decoders outlive a bubble
	}
	job := readJob[moment]{paths: []string{root}, timeOf: func(m *moment) *time.Time { return &m.At }}
	// In the bubble no fetch takes any time, so none is passed over for being slow.
	synctest.Test(t, func(t *testing.T) { succeeds(t, job.run(t.Context(), 0)) })
	same(t, len(job.got), files*rows)
	for i, m := range job.got {
		if ahead := m.At.Unix() - int64(i); ahead > rows {
			t.Fatalf("tuple %d is %d s ahead", i, ahead)
		}
	}
}

func TestDamagedFilesAreNamed(t *testing.T) {
	path, data := filepath.Join(t.TempDir(), "a.parquet"), encode(people(0, 100))
	flipped := slices.Clone(data)
	flipped[60] ^= 1
	// This footer's list of columns claims 2³¹-1 elements.
	endless := "PAR1" + "\x15\x02\x19\xfc\xff\xff\xff\xff\x07" + "\x09\x00\x00\x00PAR1"
	for want, content := range map[string][]byte{
		"the file is empty":                     nil,
		`is not Parquet: it starts with "id,na`: []byte("id,name\n1,a\n"),
		"it is truncated":                       data[:len(data)/2],
		"is encrypted":                          []byte("PARE....PARE"),
		"corrupt: its footer claims":            slices.Concat(data[:4], data[len(data)-20:]),
		"the file is corrupt: crc32":            flipped,
		"the file is corrupt: ":                 []byte(endless),
	} {
		_, err := read[person](t, put(t, path, content), parquet.OnBadRow(func(parquet.BadRow) error { return nil }))
		failsWith(t, err, path+": ", want)
	}
}

func TestOtherColumnsAreNotRead(t *testing.T) {
	data := encode(people(0, 100))
	data[60] ^= 1 // in the column of ids
	names := must(read[one[string]](t, put(t, filepath.Join(t.TempDir(), "a"), data), parquet.Column("v", "name")))
	same(t, names[99].V, "é99")
}

// Protocol Buffers' writers, and parquet-go, leave out the groups of a LIST.
func TestBareRepeatedColumnsAreLists(t *testing.T) {
	type team struct {
		Scores  []int32  `json:"scores" parquet:"scores"`
		Members []person `json:"members" parquet:"members"`
	}
	path, teams := filepath.Join(t.TempDir(), "a"), []team{{[]int32{1, 2}, nil}, {nil, people(0, 2)}}
	succeeds(t, pq.WriteFile(path, teams))
	reads(t, path, teams)
	_, err := read[one[int32]](t, path, parquet.Column("v", "scores"))
	failsWith(t, err, "of type repeated INT")
}
