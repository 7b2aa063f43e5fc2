package file_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/topoc-dev/topoc/runtime/connect/file"
)

func TestRowLikeTheHeader(t *testing.T) {
	for name, test := range map[string]struct {
		content string
		want    []textPair
		warning string
	}{
		"in another order":    {"a,b\nb,a\n1,2\nB,A\n", []textPair{{"b", "a"}, {"1", "2"}, {"B", "A"}}, "in:2: the row could be a header, but is read as data"},
		"with another cell":   {"a,b,n\na,b,7\n", []textPair{{"a", "b"}}, "in:2: the row could be a header"},
		"in the same order":   {"a,b\n1,2\na,b\nA, B_\n3,4\n", []textPair{{"1", "2"}, {"3", "4"}}, "in:3: the row could be data, but is skipped"},
		"after a BOM":         {"a,b\n1,2\n\ufeffb,a\n4,3\n", []textPair{{"1", "2"}, {"3", "4"}}, ""},
		"with more columns":   {"a,b\n1,2\nx,y,b,a\n,,4,3\n", []textPair{{"1", "2"}, {"3", "4"}}, ""},
		"with one name only":  {"a,b\nb,b\n", []textPair{{"b", "b"}}, ""},
		"before a last comma": {"a,b\na,b\n1,2,\n", []textPair{{"1", "2"}}, "in:2: the row could be data"},
	} {
		t.Run(name, func(t *testing.T) {
			log := readLog(t)
			job := csvOf[textPair](tempInput(t, test.content))
			job.mustRun(t, 0)
			sameTuples(t, job.got, test.want...)
			if got := log.String(); strings.Count(got, "WARN") != min(len(test.warning), 1) || !strings.Contains(got, test.warning) {
				t.Errorf("the log is %q, want the warning %q", got, test.warning)
			}
		})
	}
	failsWith(t, csvOf[textPair](tempInput(t, "a,b\n1,2\nb,a,\n")).run(t.Context(), 0), "in:3:", "3 cells")
}

func TestTextHeaderAgainInAnotherSpelling(t *testing.T) {
	type fullName struct {
		First string `json:"first_name"`
		Last  string `json:"last_name"`
	}
	log := readLog(t)
	job := csvOf[fullName](tempInput(t, "first_name,last_name\nFirst Name,Last Name\nAnn,Lee\nLastName,FirstName\n"))
	job.mustRun(t, 0)
	sameTuples(t, job.got, fullName{"Ann", "Lee"}, fullName{"LastName", "FirstName"})
	if got := log.String(); !strings.Contains(got, "in:2: the row could be data") || !strings.Contains(got, "in:4: the row could be a header") {
		t.Errorf("log: %s", got)
	}
}

func TestHeaderAgainOverOneField(t *testing.T) {
	type key struct {
		ID int64 `json:"id"`
	}
	for _, content := range []string{"id\n1\nID\n2\n", "id,note\n1,a\nNote,Id\nb,2\n"} {
		job := csvOf[key](tempInput(t, content))
		job.mustRun(t, 0)
		sameTuples(t, job.got, key{1}, key{2})
	}
	failsWith(t, csvOf[key](tempInput(t, "id,note\nx,id\n")).run(t.Context(), 0), "in:2:1:", "field id")
}

func TestNoHeaderHoweverSaved(t *testing.T) {
	for layout, content := range map[string]string{
		"commas":       "1,\"a;\nb\"\n2,c\n",
		"semicolons":   "\n;\n1;\"a;\nb\"\n2;c\n",
		"tabs":         "1\t\"a;\nb\"\n2\tc\n",
		"padded":       "1, \"a;\nb\"\n2, c\n",
		"sep":          "sep=:\n1:\"a;\nb\"\n2:c\n",
		"a last comma": "1,\"a;\nb\",\n2,c,\n",
	} {
		for name, save := range savedAs {
			t.Run(layout+"/"+name, func(t *testing.T) {
				job := csvOf[person](tempInput(t, save(content)), file.NoHeader())
				job.mustRun(t, 0)
				sameTuples(t, job.got, person{1, "a;\nb"}, person{2, "c"})
			})
		}
	}
}

func TestNoHeaderWithOtherOptions(t *testing.T) {
	path := tempInput(t, "1;2,3\n")
	failsWith(t, csvOf[textPair](path, file.NoHeader(), keepBad(new([]file.BadRecord))).run(t.Context(), 0), "in:1:", `both "," and ";"`, "file.Delimiter")
	failsWith(t, csvOf[textPair](path, file.NoHeader(), file.Column("a", "x")).run(t.Context(), 0), "exclude each other")
	job := csvOf[textPair](path, file.NoHeader(), file.Delimiter(';'))
	job.mustRun(t, 0)
	sameTuples(t, job.got, textPair{"1", "2,3"})

	job = csvOf[textPair](tempInput(t, "1\n2;3\n4,5\n"), file.NoHeader(), file.Optional("b"))
	job.mustRun(t, 0)
	sameTuples(t, job.got, textPair{A: "1"}, textPair{"2", "3"}, textPair{A: "4,5"})
	failsWith(t, csvOf[textPair](tempInput(t, "1,2\n3\n"), file.NoHeader(), file.Optional("a")).run(t.Context(), 0), "in:2:", "1 of the 2 columns a, b")
}

func TestUnreadableWithNoHeader(t *testing.T) {
	for content, says := range map[string][]string{
		"1:a\n":        {"in:1:", "1 of the 2 columns id, name", "file.Delimiter"},
		"1,a\n2,b,c\n": {"in:2:5:", "3 cells"},
		"x;a\n":        {"in:1:1:", "field id"},
		"1;\"a\n":      {"in:1:3:", "never closed"},
		"id,name\n":    {"in:1:1:", "looks like a header"},
	} {
		failsWith(t, csvOf[person](tempInput(t, content), file.NoHeader()).run(t.Context(), 0), says...)
	}
}

func TestNoHeaderSkipsNoRow(t *testing.T) {
	log := readLog(t)
	job := csvOf[textPair](tempInput(t, "a,b\nb,a\n"), file.NoHeader())
	job.mustRun(t, 0)
	sameTuples(t, job.got, textPair{"a", "b"}, textPair{"b", "a"})
	if !strings.Contains(log.String(), "in:1: the row looks like a header") {
		t.Errorf("log: %s", log)
	}
}

func TestNoHeaderResumesWithItsDelimiter(t *testing.T) {
	content, want := "0;x\n", []textPair{{"0", "x"}}
	for i := range 5000 {
		content += fmt.Sprintf("%d;y,z\n", i)
		want = append(want, textPair{fmt.Sprint(i), "y,z"})
	}
	job := csvOf[textPair](tempInput(t, content), file.NoHeader())
	job.checkpoints = t.TempDir()
	if job.mustRun(t, 1); len(job.got) == len(want) {
		t.Fatal("the first run did not stop early")
	}
	job.mustRun(t, 0)
	sameTuples(t, job.got, want...)
}
