package file_test

import (
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/topoc-dev/topoc/runtime/connect/file"
)

func TestNoQuotes(t *testing.T) {
	var bad []file.BadRecord
	content := "id\tname\n1\t\"Night\" (live)\n2\t\"open\n3\t\"" + strings.Repeat("x", 99) + "\n4\t\"\"\n"
	job := csvOf[person](tempInput(t, content), file.NoQuotes(), file.MaxRecordSize(50), keepBad(&bad))
	job.mustRun(t, 0)
	sameTuples(t, job.got, person{1, `"Night" (live)`}, person{2, `"open`}, person{4, `""`})
	if len(bad) != 1 || bad[0].Line != 4 {
		t.Errorf("bad records: %v", bad)
	}
}

// Splitting or quoting the rest of the file for each row would allocate gigabytes.
func TestStrayQuotesTakeLinearWork(t *testing.T) {
	const rows = 30_000
	strays := strings.Repeat("1\",\"a\n", rows)
	for name, test := range map[string]struct {
		content string
		option  file.Option
	}{
		"up to the end":     {content: "id,name\n" + strays + "2,b\n"},
		"up to a bad quote": {content: "id,name\n" + strays + "2,\"b\"\n"},
		"CR":                {content: strings.ReplaceAll("id,name\n"+strays+"2,b\n", "\n", "\r")},
		"no header":         {strays + "2,b\n", file.NoHeader()},
		"followed":          {"id,name\n" + strays + "2,\"b\"\n", file.Follow()},
	} {
		t.Run(name, func(t *testing.T) {
			bad := 0
			job := csvOf[person](tempInput(t, test.content), test.option, file.OnBadRecord(func(file.BadRecord) error {
				bad++
				return nil
			}))
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			job.mustRun(t, 1)
			runtime.ReadMemStats(&after)
			sameTuples(t, job.got, person{2, "b"})
			if used := after.TotalAlloc - before.TotalAlloc; bad != rows || used > 200<<20 {
				t.Errorf("%d bad records, and %d bytes allocated", bad, used)
			}
		})
	}
}

// After a bad first line, a file must read as if it had started with the next.
func TestStrayQuoteLeavesNoTraceOnLaterRows(t *testing.T) {
	read := func(lines []string) (rows []textPair, bad []string) {
		job := csvOf[textPair](tempInput(t, "a,b\n"+strings.Join(lines, "\n")), file.OnBadRecord(func(b file.BadRecord) error {
			bad = append(bad, b.Text)
			return nil
		}))
		job.mustRun(t, 0)
		return job.got, bad
	}
	random, compared := rand.New(rand.NewPCG(1, 2)), 0
	for range 200 {
		lines := []string{`0,"open`}
		for range 8 {
			lines = append(lines, []string{`1","x`, `1","x`, `2,y`, `3,"z`, `z"`, `4,""`, `"`, ``}[random.IntN(8)])
		}
		if rows, bad := read(lines); len(bad) > 0 && bad[0] == lines[0] {
			wantRows, wantBad := read(lines[1:])
			sameTuples(t, rows, wantRows...)
			sameTuples(t, bad[1:], wantBad...)
			compared++
		}
	}
	if compared < 30 {
		t.Errorf("only %d files had a stray quote", compared)
	}
}
