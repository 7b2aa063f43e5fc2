package file_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/topoc-dev/topoc/runtime/connect/file"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func valuesOf(path string, opts ...file.Option) *readJob[person] {
	return &readJob[person]{spout: func(t *topo.Task, out *topo.Emitter[person]) (topo.Spout, error) {
		return file.JSON(t, out, []string{path}, opts...)
	}}
}

// numbered turns each #N of a text into an object with that id.
var numbered = strings.NewReplacer("#1", `{"id":1,"name":"é"}`, "#2", `{"id":2,"name":"é"}`, "#3", `{"id":3,"name":"é"}`).Replace

// logged lists the ids and the places of the bad records that a job has given.
func logged(job *readJob[person], bad *[]file.BadRecord) string {
	var words []string
	for _, p := range job.take() {
		words = append(words, fmt.Sprint(p.ID))
	}
	for _, b := range *bad {
		words = append(words, fmt.Sprintf("%d:%d", b.Line, b.Column))
	}
	*bad = nil
	return strings.Join(words, " ")
}

func TestJSONHoweverLaidOutAndSaved(t *testing.T) {
	const first, second = "{\n  \"id\": 1,\n  \"x\": [{\"a\": \"}]\\\\\"}, [], {}],\n  \"name\": \"é\\\"{\"\n}", `{"Name":"b","id":2}`
	for layout, content := range map[string]string{
		"array":         "[\n" + first + ",\n" + second + "\n]\n",
		"commas first":  " [ " + first + "\n, " + second + "]",
		"sequence":      first + "\n\n" + second + "\n",
		"concatenated":  first + second,
		"joined arrays": "[" + first + "]\n\ufeff[]\n\ufeff[" + second + "]\n",
	} {
		for name, save := range savedAs {
			t.Run(layout+"/"+name, func(t *testing.T) {
				job := valuesOf(tempInput(t, save(content)))
				job.mustRun(t, 0)
				sameTuples(t, job.got, person{1, `é"{`}, person{2, "b"})
			})
		}
	}
	deep := valuesOf(tempInput(t, `[{"id":1,"name":"","x":`+strings.Repeat(`[0,{"a":`, 100)+"0"+strings.Repeat("}]", 100)+"}]"))
	deep.mustRun(t, 0)
	sameTuples(t, deep.got, person{ID: 1})
	for _, content := range []string{"", "\ufeff", " \n", "[]", "[\n]\n"} {
		job := valuesOf(tempInput(t, content))
		job.mustRun(t, 0)
		sameTuples(t, job.got)
	}
}

var badJSON = []struct{ content, want, says string }{
	{`[#1,{"id":"x"},#2]`, "1 2 1:28", "field id"},
	{"[#1,\n {\"name\":\"\",\n  \"id\":NaN}, #2]", "1 2 3:8", "NaN or Infinity must be a string"},
	{`[#1,null,"a,]",[#3],7,#2]`, "1 2 1:22 1:27 1:33 1:55", "not a JSON object"},
	{"[#1,{\"id\":3,\"name\":\"\xe9\"},#2]", "1 2 1:38", "0xE9 is not UTF-8"},
	{"[#1,\n]\n#2", "1 2 2:1", "comma"},
	{"[#1,,#2]", "1 2 1:22", "comma"},
	{"[#1\n#2]", "1 2 2:1", "comma"},
	{"[#1,#2", "1 2 1:41", "truncated"},
	{"[#1,\n", "1 2:1", "truncated"},
	{"[#1,\n{\"id\":2,\"na", "1 2:12", "truncated"},
	{"#1\n{\"id\":2", "1 2:8", "truncated"},
	{"#1\nstarting up\n\n#2", "1 2 2:1", "does not start a JSON object"},
	{"#1,\n#2", "1 2 1:20", "does not start a JSON object"},
	{"#1\n{\"id\":3,\"na\n#2", "1 2 2:12", "not valid JSON"},
	{"#1\n{\"id\":3,\n#2", "1 2 2:9", "not valid JSON"},
	{"#1\n{\n \"name\": \"a,\n \"kin\":\n  #3\n}\n#2", "1 2 3:13 4:2 5:3 6:1", "not valid JSON"},
	{`[#1,{"id":3,"name":"` + strings.Repeat(`}\"`, 30_000) + `"},#2,7]`, "1 2 1:22 1:90061", "file.MaxRecordSize"},
	{"#1\n" + strings.Repeat("x", 200) + "\n#2", "1 2 2:0", "does not start a JSON object"},
}

func TestJSONBadRecords(t *testing.T) {
	for _, test := range badJSON {
		for _, saved := range []string{"plain", "CRLF", "CR", "BOM"} {
			var bad []file.BadRecord
			path := tempInput(t, savedAs[saved](numbered(test.content)))
			job := valuesOf(path, keepBad(&bad), file.MaxRecordSize(100))
			job.mustRun(t, 0)
			if got := logged(job, &bad); got != test.want {
				t.Errorf("%.60q, %s: got %s, want %s", test.content, saved, got, test.want)
			}
			failsWith(t, valuesOf(path, file.MaxRecordSize(100)).run(t.Context(), 0), test.says)
		}
	}
}

func TestJSONEndsTheRunWhereTheNextElementIsUnknown(t *testing.T) {
	for content, place := range map[string]string{
		"[#1,\n{\"name\":\"a,\n\"kin\":[#2,#3]}]": "in:2:12",
		"[#1,\n{\"id\":2,#3]":                     "in:2:9",
		"[#1,\n{\"kin\":#2,#3]}]":                 "in:2:28",
		"[#1,\n{\"id\":2]":                        "in:2:8",
		"[#1\n\"kin\":[#2,#3]}]":                  "in:2:1",
	} {
		job := valuesOf(tempInput(t, numbered(content)), keepBad(new([]file.BadRecord)))
		failsWith(t, job.run(t.Context(), 0), place+": not valid JSON", "next element cannot be found")
		sameTuples(t, job.got, person{1, "é"})
	}
	failsWith(t, valuesOf(tempInput(t, "[\x00{\x00}\x00]\x00")).run(t.Context(), 0), "utf-16le")
}

func TestJSONResumesInsideAnArray(t *testing.T) {
	var want []person
	for i := range int64(300) {
		want = append(want, person{i, strings.Repeat("é", 200)})
	}
	array, err := json.Marshal(want)
	succeeds(t, err)
	content := strings.TrimSuffix(string(array), "]") + ",7]"
	for _, saved := range []string{"plain", "UTF-16BE gzip"} {
		var bad []file.BadRecord
		job := valuesOf(tempInput(t, savedAs[saved](content)), keepBad(&bad))
		job.checkpoints = t.TempDir()
		job.mustRun(t, 100)
		job.mustRun(t, 100)
		job.mustRun(t, 0)
		sameTuples(t, job.got, want...)
		if len(bad) != 1 || bad[0].Column != len([]rune(content))-1 {
			t.Errorf("%s: bad records: %v", saved, bad)
		}
	}
}

func TestJSONHoldsOneElementAtATime(t *testing.T) {
	mebibyte := gzipped(strings.Repeat(" ", 1<<20))
	path := tempInput(t, gzipped(numbered(`[#1,`))+strings.Repeat(mebibyte, 32)+gzipped(`{"x":"`)+strings.Repeat(mebibyte, 32)+gzipped(numbered(`"},#2]`)))
	var bad []file.BadRecord
	job := valuesOf(path, file.MaxRecordSize(1<<20), keepBad(&bad))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	job.mustRun(t, 0)
	runtime.ReadMemStats(&after)
	if got := logged(job, &bad); got != fmt.Sprint("1 2 1:", 32<<20+22) {
		t.Errorf("got %s", got)
	}
	if used := after.TotalAlloc - before.TotalAlloc; used > 16<<20 {
		t.Errorf("allocated %d bytes", used)
	}
}

// A file that comes in pieces, with restarts between them, gives what it does whole.
func TestJSONFollowedInPieces(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i, test := range badJSON {
		if test.says == "truncated" {
			continue // the rest may yet come
		}
		followTest(t, fmt.Sprint(i), func(l *logFolder) {
			var bad []file.BadRecord
			job := valuesOf(l.path, file.Follow(), keepBad(&bad), file.MaxRecordSize(100))
			job.checkpoints = l.TempDir()
			l.write("", "")
			stop := job.start(l.T)
			for rest := savedAs["CRLF"](numbered("\ufeff" + test.content)); rest != ""; {
				n := min(1+random.IntN(3+len(rest)/3), len(rest))
				l.write("", rest[:n])
				time.Sleep(300 * time.Millisecond)
				if rest = rest[n:]; random.IntN(4) == 0 {
					stop()
					stop = job.start(l.T)
				}
			}
			time.Sleep(time.Second)
			stop()
			if got := logged(job, &bad); got != test.want {
				l.Errorf("%.60q: got %s, want %s", test.content, got, test.want)
			}
		})
	}
}

func TestJSONLinesNamesJSON(t *testing.T) {
	for _, content := range []string{"[\n#1]", "[#1]", "{\n\"id\":1}", "{\"id\":1,\n\"name\":\"\"}", "#1 #2", "[" + strings.Repeat("#1,", 9) + "#2]"} {
		failsWith(t, jsonOf(tempInput(t, numbered(content)), file.MaxRecordSize(100)).run(t.Context(), 0), "in:1:", "file.JSON")
	}
}

func TestFollowedObjectDoesNotWaitForItsLineEnd(t *testing.T) {
	// Each write is followed by what it must give.
	for name, writes := range map[string][]string{
		"line end":     {"#1", "1", "\n", "", "#2\nx\n", "2 3:1"},
		"CRLF":         {"\ufeff#1\r", "1", "\n#2", "2", " ", "", "\r", "", "\nx\n", "3:1"},
		"no line ends": {"#1", "1", " #2#3", "2 3", `{"id":`, "", `"x"}`, "1:65", "#1#2\n", "1 2", "#1#2\n", "2:20"},
		"in pieces":    {`{"id":1,"x":{}`, "", `,"name":"}`, "", `"}`, "1"},
		"text after":   {"#1", "1", " x", "", "\n#2 y", "1:21", "\n#3", "3 2:21"},
		"not JSON":     {`{"id":}`, "", "\n#1", "1 1:7"},
		"an array":     {"[#1]", "1:0", "\n#2", "2"},
	} {
		for _, restarts := range []bool{false, true} {
			followTest(t, fmt.Sprint(name, restarts), func(l *logFolder) {
				var bad []file.BadRecord
				job := jsonOf(l.path, file.Follow(), keepBad(&bad))
				job.checkpoints = l.TempDir()
				l.write("", "")
				stop := job.start(l.T)
				for i := 0; i < len(writes); i += 2 {
					if restarts {
						stop()
					}
					l.write("", numbered(writes[i]))
					if restarts {
						stop = job.start(l.T)
					}
					time.Sleep(time.Second)
					synctest.Wait()
					if got := logged(job, &bad); got != writes[i+1] {
						l.Errorf("after %q: got %q, want %q", writes[i], got, writes[i+1])
					}
				}
			})
		}
	}
}
