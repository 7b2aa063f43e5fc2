package file_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/topoc-dev/topoc/runtime/connect/file"
)

func TestLinesHoweverSaved(t *testing.T) {
	// The first line puts a line end across two reads.
	want := []string{strings.Repeat("x", 64<<10-1), "", " é 😀 \ufffd ", strings.Repeat("😀", 70_000), "last"}
	for name, save := range savedAs {
		t.Run(name, func(t *testing.T) {
			job := linesOf([]string{tempInput(t, save(strings.Join(want, "\n")+"\n")), tempInput(t, save(""))})
			job.mustRun(t, 0)
			sameTuples(t, job.got, want...)
		})
	}
}

func TestEncodingOption(t *testing.T) {
	for name, content := range map[string]string{
		"latin1":    "caf\xe9",
		"IBM437":    "caf\x82",
		"UTF-16BE":  inUTF16(binary.BigEndian, "café"),
		"utf8":      "café",
		"shift_jis": "\ufeffcafé", // a byte order mark wins
	} {
		job := linesOf([]string{tempInput(t, content)}, file.Encoding(name))
		job.mustRun(t, 0)
		sameTuples(t, job.got, "café")
	}
}

func TestUnreadableLines(t *testing.T) {
	zipped := gzipped("one\ntwo\n")
	for name, test := range map[string]struct {
		content string
		option  file.Option
		says    []string
	}{
		"Latin-1":          {content: "ok\né caf\xe9\n", says: []string{"in:2:6", "0xE9", "file.Encoding"}},
		"unmarked UTF-16":  {content: "a\x00\n\x00", says: []string{"in:1:2", "utf-16le"}},
		"cut UTF-16":       {content: "\xff\xfea\x00b", says: []string{"in:1:2", "not valid utf-16le"}},
		"wrong encoding":   {content: "a\x81\n", option: file.Encoding("shift_jis"), says: []string{"in:1:2", "shift_jis"}},
		"unknown encoding": {option: file.Encoding("klingon"), says: []string{`unknown encoding "klingon"`}},
		"cut gzip":         {content: zipped[:len(zipped)-3], says: []string{"in, after line 2", "truncated"}},
		"damaged gzip":     {content: zipped[:len(zipped)-8] + "12345678", says: []string{"checksum"}},
		"a workbook":       {content: "PK\x03\x04....", says: []string{"spreadsheet"}},
		"a long line":      {content: "1234\n12345\n", option: file.MaxRecordSize(4), says: []string{"in:2", "4 bytes", "file.MaxRecordSize"}},
		"no limit":         {option: file.MaxRecordSize(0), says: []string{"positive"}},
	} {
		t.Run(name, func(t *testing.T) {
			failsWith(t, linesOf([]string{tempInput(t, test.content)}, test.option).run(t.Context(), 0), test.says...)
		})
	}
}

func TestErrorsAskForNoEncodingThatIsSettled(t *testing.T) {
	for _, test := range []struct{ content, encoding, says string }{
		{"caf\xe9", "utf-8", "in:1:4: byte 0xE9 is not UTF-8, the encoding that was given"},
		{"a\x81\n", "shift_jis", "not valid shift_jis, the encoding that was given"},
		{"a\x00\x00\x00", "utf-16le", "a NUL is not text in utf-16le, the encoding that was given"},
		{"\ufeffcaf\xe9", "latin1", "not UTF-8, which the file's byte order mark declares"},
		{"\xff\xfea\x00b", "utf-8", "not valid utf-16le, which the file's byte order mark declares"},
	} {
		err := linesOf([]string{tempInput(t, test.content)}, file.Encoding(test.encoding)).run(t.Context(), 0)
		failsWith(t, err, test.says)
		isSilentOn(t, err, "file.Encoding")
	}
}

func isSilentOn(t *testing.T, err error, word string) {
	t.Helper()
	if err == nil || strings.Contains(err.Error(), word) {
		t.Errorf("got %v, want an error without %q", err, word)
	}
}

func TestBadTextIsFoundInAnyChunk(t *testing.T) {
	const lines = 30_000
	var content strings.Builder
	var want []int64
	for n := int64(1); n <= lines; n++ {
		if n%9973 == 0 {
			content.WriteString("\xe9")
			want = append(want, n)
		}
		content.WriteString("éééééééééé\n")
	}
	var bad []file.BadRecord
	job := linesOf([]string{tempInput(t, content.String())}, keepBad(&bad))
	job.mustRun(t, 0)
	var got []int64
	for _, b := range bad {
		got = append(got, b.Line)
	}
	if sameTuples(t, got, want...); len(job.got) != lines-len(want) {
		t.Errorf("got %d lines", len(job.got))
	}
}

func TestLongLineIsSkippedInBoundedMemory(t *testing.T) {
	var bad []file.BadRecord
	path := tempInput(t, gzipped("a\n")+strings.Repeat(gzipped(strings.Repeat("x", 1<<20)), 64)+gzipped("\r\nb\n\xff\n"))
	job := linesOf([]string{path}, file.MaxRecordSize(1<<20), keepBad(&bad))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	job.mustRun(t, 0)
	runtime.ReadMemStats(&after)
	sameTuples(t, job.got, "a", "b")
	if len(bad) != 2 || bad[0].Line != 2 || len(bad[0].Text) != 1024 || bad[1].Line != 4 || bad[1].Text != "\xff" {
		t.Errorf("bad records: %v", bad)
	}
	if used := after.TotalAlloc - before.TotalAlloc; used > 16<<20 {
		t.Errorf("allocated %d bytes", used)
	}
}

func TestHandlerErrorEndsTheRun(t *testing.T) {
	job := linesOf([]string{tempInput(t, "\xff\n")}, file.OnBadRecord(func(file.BadRecord) error { return io.EOF }))
	if err := job.run(t.Context(), 0); !errors.Is(err, io.EOF) {
		t.Errorf("got %v", err)
	}
}

func TestPaths(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"a1.log", "a[1].log", "b.log", ".hidden.log"} {
		put(t, name, name)
	}
	succeeds(t, os.Mkdir("folder.log", 0o700))
	for paths, want := range map[string]string{
		"*.log":                "a1.log a[1].log b.log",
		"a[1].log":             "a[1].log",
		"[a]1.log":             "a1.log",
		"b.log ./b.log ??.log": "b.log a1.log",
	} {
		job := linesOf(strings.Fields(paths))
		job.mustRun(t, 0)
		sameTuples(t, job.got, strings.Fields(want)...)
	}
	for path, says := range map[string]string{"*.txt": "no file matches *.txt", "absent": "absent", "folder.log": "is a folder", "[": "syntax error"} {
		failsWith(t, linesOf([]string{"b.log", path}).run(t.Context(), 0), says)
	}
}

func TestFilesAreSharedOut(t *testing.T) {
	dir := t.TempDir()
	var names []string
	for i := range 12 {
		name := filepath.Join(dir, fmt.Sprintf("part-%02d", i))
		names = append(names, put(t, name, name))
	}
	for _, paths := range [][]string{names, {filepath.Join(dir, "*")}} {
		job := linesOf(paths)
		job.tasks = 4
		job.mustRun(t, 0)
		sameTuples(t, slices.Sorted(slices.Values(job.got)), names...)
		for task := range job.tasks {
			if job.byTask[task] != 3 {
				t.Errorf("files by task: %v", job.byTask)
			}
		}
	}
}

func TestStandardInput(t *testing.T) {
	r, w, err := os.Pipe()
	succeeds(t, err)
	stdin := os.Stdin
	os.Stdin = r
	defer func() { os.Stdin, _ = stdin, w.Close() }()
	_, err = w.WriteString(gzipped("one\ntwo\nthr"))
	succeeds(t, err)

	log := readLog(t)
	job := linesOf(nil)
	job.tasks, job.checkpoints = 2, t.TempDir()
	job.mustRun(t, 2) // the pipe stays open
	sameTuples(t, job.got, "one", "two")
	if strings.Count(log.String(), "a pipe cannot resume") != 1 {
		t.Errorf("log: %s", log)
	}
}

func TestJSONLines(t *testing.T) {
	for name, save := range savedAs {
		t.Run(name, func(t *testing.T) {
			job := jsonOf(tempInput(t, save("{\"id\":9007199254740993,\"name\":\"é\"}\n \n{\"Name\":\"b\",\"x\":[],\"id\":2}\n")))
			job.mustRun(t, 0)
			sameTuples(t, job.got, person{9007199254740993, "é"}, person{2, "b"})
		})
	}
	for content, says := range map[string]string{
		"\n{\"name\":\"é\",\"id\":\"x\"}": "in:2:18: field id",
		"[\n":                             "in:1: the line starts a JSON array",
		"{\n":                             "in:1: the object does not end",
	} {
		failsWith(t, jsonOf(tempInput(t, content)).run(t.Context(), 0), says)
	}
}

func TestFileNamedTwiceIsReadOnceWithAWarning(t *testing.T) {
	log, path := readLog(t), tempInput(t, "a\n")
	job := linesOf([]string{path, path})
	job.mustRun(t, 0)
	sameTuples(t, job.got, "a")
	if !strings.Contains(log.String(), "named more than once") {
		t.Errorf("the log has no warning: %q", log)
	}
}
