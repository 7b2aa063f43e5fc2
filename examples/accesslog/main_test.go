package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/topo"
)

const runMain = "ACCESSLOG_TEST_MAIN"

func TestMain(m *testing.M) {
	if os.Getenv(runMain) != "" {
		main()
	}
	os.Exit(m.Run())
}

// A site is a folder of made-up logs. What they add up to is noted while they
// are written, with no parsing.
type site struct {
	dir     string
	lines   int
	totals  map[string]Total
	rejects []string
}

func newSite(t *testing.T) *site {
	s := &site{dir: t.TempDir(), totals: map[string]Total{}}
	random := rand.New(rand.NewPCG(1, 2))
	var zipped bytes.Buffer
	z := gzip.NewWriter(&zipped)
	_, err := z.Write(s.log(random))
	must(t, err)
	must(t, z.Close())
	must(t, os.WriteFile(filepath.Join(s.dir, "access.log.1.gz"), zipped.Bytes(), 0o600))
	must(t, os.WriteFile(filepath.Join(s.dir, "access.log"), s.log(random), 0o600))
	return s
}

func (s *site) log(random *rand.Rand) (text []byte) {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	text = []byte("\n \t\n") // neither counted nor rejected
	for range 5000 {
		s.lines++
		if random.IntN(20) == 0 {
			line := fmt.Sprintf(pick(
				`restarted %d times`,
				`10.0.0.1 - - [01/Mar/2024:10:00:00 +0000] "GET /%d`,
				`10.0.0.1 - - [31/Feb/2024:10:00:00 +0000] "GET /" 200 %d`,
				`10.0.0.1 - - [01/Mar/2024:10:00:00 +0000] "GET /" 200 %d99999999999999999999`,
			), s.lines)
			s.rejects = append(s.rejects, line)
			text = fmt.Appendln(text, line)
			continue
		}
		client := fmt.Sprintf(pick("192.0.2.%d", "2001:db8::%x", "host%d.example"), random.IntN(40))
		at := time.Unix(1_700_000_000+random.Int64N(1e7), 0).UTC()
		total := s.totals[client]
		total.Client = client
		total.Requests++
		status, size := pick("200", "304", "399"), "-"
		if random.IntN(5) == 0 {
			status = pick("400", "404", "503")
			total.Errors++
		}
		if random.IntN(5) > 0 {
			n := random.Int64N(1 << 33)
			size = strconv.FormatInt(n, 10)
			total.Bytes += n
		}
		if at.Unix() > total.LastSeen.Unix() {
			total.LastSeen = at
		}
		s.totals[client] = total
		text = fmt.Appendf(text, "%s - %s [%s] \"%s\" %s %s%s\n", client, pick("-", "ann", "Ann Lee"),
			at.In(time.FixedZone("", (random.IntN(24)-12)*1800)).Format("02/Jan/2006:15:04:05 -0700"),
			pick("GET / HTTP/1.1", `GET /?q=\" 500 7 \" HTTP/1.1`, `GET /[a]\\`, "GET /caf\xe9", "-", ""), status, size,
			pick("", ` "-" "curl/8.5"`, ` "https://example.com/" "a \"quoted\" agent"`))
	}
	return text
}

func (s *site) command(t *testing.T, args ...string) *exec.Cmd {
	self, err := os.Executable()
	must(t, err)
	cmd := exec.CommandContext(t.Context(), self, args...)
	cmd.Dir, cmd.Env = s.dir, append(os.Environ(), runMain+"=1")
	return cmd
}

// finish runs the program, checks both of its files, and returns how many lines it read.
func (s *site) finish(t *testing.T, args ...string) int {
	out, err := s.command(t, args...).CombinedOutput()
	summary := regexp.MustCompile(`(\d+) tuples from spouts`).FindSubmatch(out)
	if err != nil || summary == nil {
		t.Fatalf("%v: %s", err, out)
	}
	byClient := func(a, b Total) int { return strings.Compare(a.Client, b.Client) }
	totals := readRows[Total](t, filepath.Join(s.dir, "totals.jsonl"))
	slices.SortFunc(totals, byClient)
	if want := slices.SortedFunc(maps.Values(s.totals), byClient); !slices.Equal(totals, want) {
		t.Errorf("totals:\n%v\nwant:\n%v", totals, want)
	}
	var rejects []string
	for _, failed := range readRows[topo.Failed[Line]](t, filepath.Join(s.dir, "rejects.jsonl")) {
		if failed.Err == "" {
			t.Errorf("no reason for %q", failed.Tuple.Text)
		}
		rejects = append(rejects, failed.Tuple.Text)
	}
	slices.Sort(rejects)
	if !slices.Equal(rejects, slices.Sorted(slices.Values(s.rejects))) {
		t.Errorf("the %d rejects are not the %d bad lines", len(rejects), len(s.rejects))
	}
	read, err := strconv.Atoi(string(summary[1]))
	must(t, err)
	return read
}

func TestTotalsAndRejects(t *testing.T) {
	s := newSite(t)
	if read := s.finish(t, "access.log*"); read != s.lines {
		t.Errorf("read %d lines of %d", read, s.lines)
	}
}

func TestKilledAndResumed(t *testing.T) {
	s := newSite(t)
	args := []string{"-checkpoint-dir", "state", "-checkpoint-interval", "5ms", "access.log.1.gz", "access.log", "-"}
	cmd := s.command(t, args...)
	_, err := cmd.StdinPipe() // left open, so that this run cannot finish
	must(t, err)
	must(t, cmd.Start())
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	// A reject appears once a checkpoint is complete.
	for {
		if info, err := os.Stat(filepath.Join(s.dir, "rejects.jsonl")); err == nil && info.Size() > 0 {
			break
		}
		select {
		case err := <-ended:
			t.Fatalf("ended before the kill: %v", err)
		case <-time.After(time.Millisecond):
		}
	}
	must(t, cmd.Process.Kill())
	if err := <-ended; err == nil {
		t.Fatal("finished before the kill")
	}
	if read := s.finish(t, append([]string{"-parallelism", "sum=3"}, args...)...); read >= s.lines {
		t.Errorf("read %d lines of %d, so it did not resume", read, s.lines)
	}
}

func readRows[T any](t *testing.T, path string) (rows []T) {
	data, err := os.ReadFile(path)
	must(t, err)
	for line := range bytes.Lines(data) {
		var row T
		must(t, json.Unmarshal(line, &row))
		rows = append(rows, row)
	}
	return rows
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
