package file_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/connect/file"
)

func TestCSVHoweverSaved(t *testing.T) {
	for layout, content := range map[string]string{
		"clean":           "id,name\n1,\"a,\n\nb\"\n2,5\" é\n",
		"semicolons":      "id;name\n1;\"a,\n\nb\"\n2;5\" é\n",
		"tabs":            "ID\t Name \tnote, extra\n1\t\"a,\n\nb\"\t\n2\t\"5\"\" é\"\tx\n",
		"bars":            "name|id\n\"a,\n\nb\"|1\n5\" é|2\n",
		"sep":             "sep=:\nid:name\n1:\"a,\n\nb\"\n2:5\" é\n",
		"padded":          "id, name\n1, \"a,\n\nb\"\n2, 5\" é\n",
		"titles":          "\"People, 2024\nName,Bob\n;;\n\nid,name\n1,\"a,\n\nb\"\n2,5\" é\n",
		"blank rows":      "\nid,name\n,\n1,\"a,\n\nb\"\n \n\"\",\"\"\n2,5\" é\n,,,\n",
		"repeated header": "id,name\n1,\"a,\n\nb\"\n\ufeffid,name\nName,Id\n5\" é,2\n",
		"wrapped header":  "id,\"long\nnote\",name\n1,,\"a,\n\nb\"\n2,,5\" é\n",
		"a last comma":    "id,name\n1,\"a,\n\nb\",\n2,5\" é,\n",
	} {
		for name, save := range savedAs {
			t.Run(layout+"/"+name, func(t *testing.T) {
				readLog(t)
				job := csvOf[person](tempInput(t, save(content)))
				job.mustRun(t, 0)
				sameTuples(t, job.got, person{1, "a,\n\nb"}, person{2, `5" é`})
			})
		}
	}
}

func TestSingleColumnKeepsEveryValue(t *testing.T) {
	type word struct {
		Word string `json:"word"`
	}
	job := csvOf[word](tempInput(t, "word\na;b\nword\n\"\"\n\n"))
	job.mustRun(t, 0)
	sameTuples(t, job.got, word{"a;b"}, word{"word"}, word{""})
}

func TestUnreadableCSV(t *testing.T) {
	for content, says := range map[string][]string{
		"id,nom\n1,a\n":  {"in:1:", "field name", "file.Column"},
		"id,name,ID\n":   {"in:1:9:", "two columns"},
		"id:name\n1:a\n": {"in:1:", "file.Delimiter"},
		strings.Repeat("1,a\n", 200) + "id,name\n":      {"in:1:", "no column", "file.NoHeader()"},
		"1,a\nid,name\n2,b\n":                           {"in:1:", "above the header on line 2"},
		"i\x00d\x00":                                    {"in:1:2:", "utf-16le"},
		"name,id\n\"a\nbé\",x\n":                        {"in:3:5:", "field id", `"x"`},
		"id,name\n1\n":                                  {"in:2:", "1 of the header's 2"},
		"id,name\n1,a,b\n":                              {"in:2:5:", "quote a cell"},
		"id,name\n1,a\n1,234,\n":                        {"in:3:7:", "3 cells"},
		"id,name\n1,\"a\n2,b\n":                         {"in:2:3:", "never closed", "file.NoQuotes()"},
		"id,name\n1,\"a\"b\n":                           {"in:2:3:", `write ""`, "file.NoQuotes()"},
		"id,name\n1,caf\xe9\n":                          {"in:2:6:", "file.Encoding"},
		"id,name\n1" + strings.Repeat(",", 1<<18) + "x": {"in:2:", "more than"},
	} {
		failsWith(t, csvOf[person](tempInput(t, content)).run(t.Context(), 0), says...)
	}
}

func TestBadRowsGoToTheHandlerAndSwallowNoOthers(t *testing.T) {
	var bad []file.BadRecord
	content := "id,name\n1,\"open\n2,b\n3,\"c\"\nx,d\n5," + strings.Repeat("e", 99) + "\n6,\xff\n7,\"open\n8,h"
	job := csvOf[person](tempInput(t, content), keepBad(&bad), file.MaxRecordSize(50))
	job.mustRun(t, 0)
	sameTuples(t, job.got, person{2, "b"}, person{3, "c"}, person{8, "h"})
	var got []string
	for _, b := range bad {
		got = append(got, fmt.Sprintf("%d:%d %.7s", b.Line, b.Column, b.Text))
	}
	sameTuples(t, got, `2:3 1,"open`, "5:1 x,d", "6:0 5,eeeee", "7:3 6,\xff", `8:3 7,"open`)
}

func TestLongQuotedRowEndsTheRunDespiteAHandler(t *testing.T) {
	path := tempInput(t, "id,name\n1,\""+strings.Repeat("2,b\n", 99)+"\"\n")
	job := csvOf[person](path, keepBad(new([]file.BadRecord)), file.MaxRecordSize(50))
	failsWith(t, job.run(t.Context(), 0), "in:2:", "quote", "file.MaxRecordSize")
	sameTuples(t, job.got)
}

func TestErrorsAdviseNoOptionThatWasGiven(t *testing.T) {
	for _, test := range []struct {
		content string
		option  file.Option
		advice  string
	}{
		{"id:name\n", file.Delimiter(';'), "file.Delimiter"},
		{"id;name\n1;a;b\n", file.Delimiter(';'), "file.Delimiter"},
		{"id,name\n1,\"a,b\"\n", file.NoQuotes(), "quote a cell"},
		{"id,name\n1,a\n", file.NoHeader(), "file.NoHeader"},
	} {
		isSilentOn(t, csvOf[person](tempInput(t, test.content), test.option).run(t.Context(), 0), test.advice)
	}
}

func TestOptionsSettleCells(t *testing.T) {
	type sale struct {
		Day    time.Time `json:"day"`
		Amount float64   `json:"amount"`
		Note   string    `json:"note"`
	}
	path := tempInput(t, "day§Betrag\n01/02/2024§1,234\n")
	common := []file.Option{file.Delimiter('§'), file.Column("amount", "Betrag"), file.Optional("note")}
	for want, opts := range map[string][]file.Option{
		"2024-02-01T00:00:00Z 1.234":     {file.DayFirst(), file.DecimalComma()},
		"2024-01-02T00:00:00+01:00 1234": {file.MonthFirst(), file.DecimalPoint(), file.TimeZone(time.FixedZone("", 3600))},
		"2024-02-01T00:00:00Z 1234":      {file.TimeLayout("02/01/2006"), file.DecimalPoint()},
	} {
		job := csvOf[sale](path, append(opts, common...)...)
		job.mustRun(t, 0)
		sameTuples(t, []string{fmt.Sprintf("%s %v", job.got[0].Day.Format(time.RFC3339), job.got[0].Amount)}, want)
	}
	failsWith(t, csvOf[sale](path, common...).run(t.Context(), 0), "in:2:1:", "DayFirst")
	failsWith(t, csvOf[sale](path, file.Delimiter('"')).run(t.Context(), 0), "cannot separate")
}

type textPair struct {
	A string `json:"a"`
	B string `json:"b"`
}

func TestQuotedBlankCellsMakeATuple(t *testing.T) {
	job := csvOf[textPair](tempInput(t, "a,b\n\"\",\"\"\n,\n\" \",\n"))
	job.mustRun(t, 0)
	sameTuples(t, job.got, textPair{}, textPair{A: " "})
}

func TestApostropheIsNeverDroppedSilently(t *testing.T) {
	path := tempInput(t, "a,b\n'tis,'+44\n'tis,'+44\n")
	for _, c := range []struct {
		option   file.Option
		want     string
		warnings int
	}{{file.Option{}, "+44", 1}, {file.DropApostrophes(), "+44", 0}, {file.KeepApostrophes(), "'+44", 0}} {
		log := readLog(t)
		job := csvOf[textPair](path, c.option)
		job.mustRun(t, 0)
		sameTuples(t, job.got, textPair{"'tis", c.want}, textPair{"'tis", c.want})
		if got := log.String(); strings.Count(got, "in:2:6:") != c.warnings || strings.Count(got, "KeepApostrophes") != c.warnings {
			t.Errorf("want %d warnings, got %q", c.warnings, got)
		}
	}
	failsWith(t, csvOf[textPair](path, file.DropApostrophes(), file.KeepApostrophes()).run(t.Context(), 0), "exclude")
}
