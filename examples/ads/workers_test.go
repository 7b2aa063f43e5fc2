package main

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"
)

// asProgram makes the test binary run main, after noting its process id.
const asProgram = "ADS_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		check(os.WriteFile("pid"+os.Getenv("TOPOC_CHILD_INDEX"), []byte(strconv.Itoa(os.Getpid())), 0o600))
		main()
	}
	m.Run()
}

func TestEachRowAppearsOnceThroughKills(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts processes, and waits for a lease to expire")
	}
	program, err := os.Executable()
	must(t, err)
	dir := t.TempDir()
	read := func(name string) string {
		data, _ := os.ReadFile(filepath.Join(dir, name)) // empty until it is written
		return string(data)
	}
	log, err := os.Create(filepath.Join(dir, "log"))
	must(t, err)
	defer func() {
		must(t, log.Close())
		t.Log(read("log"))
	}()
	command := func(args ...string) *exec.Cmd {
		args = append(args, "-dir=.", "-workers=3", "-checkpoint-dir=state", "-checkpoint-interval=100ms")
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), asProgram+"=1", eventsVariable+"="), log
		return cmd
	}
	await := func(what string, done func() bool) {
		t.Helper()
		for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("gave up waiting for %s", what)
			}
		}
	}

	parent := command("-pause=700us", "-http=127.0.0.1:0")
	must(t, parent.Start())
	await("the first counts", func() bool { return read("counts.jsonl") != "" })
	page, err := http.Get(regexp.MustCompile(`http://127\.0\.0\.1:\d+/`).FindString(read("log")))
	must(t, err)
	must(t, page.Body.Close())
	if page.StatusCode != http.StatusOK {
		t.Errorf("the dashboard answered %s", page.Status)
	}

	victim := read("pid1")
	pid, err := strconv.Atoi(victim)
	must(t, err)
	worker, err := os.FindProcess(pid)
	must(t, err)
	must(t, worker.Kill())
	await("another worker", func() bool { return read("pid1") != victim })
	// More than a commit that was under way could add.
	size := len(read("counts.jsonl"))
	await("counts after the rollback", func() bool { return len(read("counts.jsonl")) > size+20_000 })

	must(t, parent.Process.Kill())
	_ = parent.Wait() // it reports the kill
	seen := read("counts.jsonl")
	must(t, command().Run())
	if all := read("counts.jsonl"); len(all) <= len(seen) || all[:len(seen)] != seen {
		t.Errorf("the restart did not add to the %d bytes that were written before it", len(seen))
	}
	checkResults(t, dir)
}
