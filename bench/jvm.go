package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

const jvmScript = "jvm/run"

// A peer is an engine that runs on the JVM. Its name in lower case is its folder and its flag.
type peer string

const (
	flink peer = byFlink
	storm peer = byStorm
	jet   peer = byJet
)

var peers = []peer{flink, storm, jet}

func (p peer) folder() string { return strings.ToLower(string(p)) }

// prepare downloads and compiles a peer. They are all optional, so a failure is a skip.
func (e *env) prepare(p peer) error {
	switch {
	case e.tiny:
		return skip("-tiny")
	case !*e.included[p]:
		return skip("-" + p.folder() + "=false")
	}
	if log, err := exec.Command("bash", jvmScript, "prepare", p.folder()).CombinedOutput(); err != nil {
		return skip(strings.Join(strings.Fields(fmt.Sprintf("%s prepare %s: %v: %s", jvmScript, p.folder(), err, log)), " "))
	}
	return nil
}

// A jvm runs a peer's jobs on request. Between them it is suspended, since idle threads poll:
// Storm's take a quarter of a core. Each measure has its own, so that the JIT compiler
// fits the code to one job, as in production.
type jvm struct {
	cmd      *exec.Cmd
	requests io.WriteCloser
	answers  *bufio.Reader
	log      bytes.Buffer
}

// jvmRows is the result of a job: counts by word, or the two parts of a sum or of a Nexmark result.
type jvmRows = map[string]*int64

// startJVM runs one of the peer's classes with args, until stop or the end of the measure.
func (e *env) startJVM(p peer, class string, args ...string) (*jvm, error) {
	if err := e.prepare(p); err != nil {
		return nil, err
	}
	j := &jvm{cmd: exec.Command("bash", append([]string{jvmScript, "serve", p.folder(), class}, args...)...)}
	j.cmd.Env = append(os.Environ(), "TMPDIR="+e.scratch)
	j.cmd.Stderr = &j.log
	answers, err := j.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	j.answers = bufio.NewReader(answers)
	if j.requests, err = j.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if err := startSuspendable(j.cmd); err != nil {
		return nil, err
	}
	e.cleanUps = append(e.cleanUps, j.stop)
	return j, nil
}

// stop may be called twice. Once its input has ended, the JVM exits.
func (j *jvm) stop() {
	_ = resume(j.cmd.Process)
	_ = j.requests.Close()
	_, _ = io.Copy(io.Discard, j.answers)
	_ = j.cmd.Wait()
}

func (j *jvm) run(name string, n int64) (time.Duration, jvmRows, error) {
	const patience = 3 * time.Minute
	watchdog := time.AfterFunc(patience, func() { _ = j.cmd.Process.Kill() })
	defer watchdog.Stop()
	resumeErr := resume(j.cmd.Process)
	took, rows, err := j.ask(name, n)
	if err = errors.Join(resumeErr, err); err != nil {
		j.stop()
		return 0, nil, fmt.Errorf("no answer from the JVM (%v): %w\n%s", j.cmd.ProcessState, err, &j.log)
	}
	return took, rows, suspend(j.cmd.Process)
}

func (j *jvm) ask(name string, n int64) (took time.Duration, rows jvmRows, err error) {
	if _, err := fmt.Fprintln(j.requests, name, n); err != nil {
		return 0, nil, err
	}
	var count int
	if _, err := fmt.Fscanln(j.answers, &took, &count); err != nil {
		return 0, nil, err
	}
	rows = make(jvmRows, count)
	for range count {
		line, err := j.answers.ReadString('\n')
		if err != nil {
			return 0, nil, err
		}
		digits, key, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " ")
		value, err := strconv.ParseInt(digits, 10, 64)
		if err != nil {
			return 0, nil, err
		}
		rows[key] = &value
	}
	return took, rows, nil
}
