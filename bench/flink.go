package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/topoc-dev/topoc/bench/workload/tally"
)

const flinkScript = "flink/run"

// runScript runs a step of the script. Those are all optional, so a failure is a skip.
func runScript(step string) (string, error) {
	var log bytes.Buffer
	cmd := exec.Command("bash", flinkScript, step)
	cmd.Stderr = &log
	out, err := cmd.Output()
	if err != nil {
		return "", skip(strings.Join(strings.Fields(fmt.Sprintf("%s %s: %v: %s", flinkScript, step, err, &log)), " "))
	}
	return strings.TrimSpace(string(out)), nil
}

// A jvm runs Flink jobs on request, and idles between them. Each measure has its
// own, so that the JIT compiler fits the code to one job, as in production.
type jvm struct {
	cmd      *exec.Cmd
	requests io.WriteCloser
	answers  *bufio.Reader
	log      bytes.Buffer
}

// flinkRows is the result of a job: counts by word, or the two parts of a sum or of a Nexmark result.
type flinkRows = map[string]*int64

// startJVM gives args to the script.
func (e *env) startJVM(args ...string) (*jvm, error) {
	switch {
	case e.tiny:
		return nil, skip("-tiny")
	case !e.flink:
		return nil, skip("-flink=false")
	}
	if _, err := runScript("prepare"); err != nil {
		return nil, err
	}
	j := &jvm{cmd: exec.Command("bash", append([]string{flinkScript}, args...)...)}
	j.cmd.Stderr = &j.log
	answers, err := j.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	j.answers = bufio.NewReader(answers)
	if j.requests, err = j.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	return j, j.cmd.Start()
}

// stop may be called twice. Once its input has ended, the JVM exits.
func (j *jvm) stop() {
	_ = j.requests.Close()
	_, _ = io.Copy(io.Discard, j.answers)
	_ = j.cmd.Wait()
}

func (j *jvm) run(name string, n int64) (time.Duration, flinkRows, error) {
	const patience = 3 * time.Minute
	watchdog := time.AfterFunc(patience, func() { _ = j.cmd.Process.Kill() })
	defer watchdog.Stop()
	took, rows, err := j.ask(name, n)
	if err != nil {
		j.stop()
		return 0, nil, fmt.Errorf("no answer from the JVM (%v): %w\n%s", j.cmd.ProcessState, err, &j.log)
	}
	return took, rows, nil
}

func (j *jvm) ask(name string, n int64) (took time.Duration, rows flinkRows, err error) {
	if _, err := fmt.Fprintln(j.requests, name, n); err != nil {
		return 0, nil, err
	}
	var count int
	if _, err := fmt.Fscanln(j.answers, &took, &count); err != nil {
		return 0, nil, err
	}
	rows = make(flinkRows, count)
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

// flinkSpeed is speed for one of the jobs in Bench.java.
func (e *env) flinkSpeed(name, textPath string, itemsPerUnit int64, check func(rows flinkRows, n int64) error) contender {
	var j *jvm
	c := e.speed(byFlink, itemsPerUnit, func(n int64) (time.Duration, error) {
		took, rows, err := j.run(name, n)
		if err != nil {
			return 0, err
		}
		return took, check(rows, n)
	})
	findSize := c.warmUp
	c.warmUp = func() (err error) {
		if j, err = e.startJVM("serve", textPath); err != nil {
			return err
		}
		e.cleanUps = append(e.cleanUps, j.stop)
		const warmUps = 4 // the JIT compiler shares the cores with the job
		for i := 0; i < warmUps && err == nil; i++ {
			err = findSize()
		}
		return err
	}
	return c
}

// flinkSumming is flinkSpeed for a job that sends the numbers below n.
func (e *env) flinkSumming(name string) contender {
	return e.flinkSpeed(name, os.DevNull, 1, func(rows flinkRows, n int64) error {
		numbers, weights := rows["numbers"], rows["weights"]
		if numbers == nil || weights == nil {
			return fmt.Errorf("the job %s gave no sum", name)
		}
		sum := tally.Sum{Numbers: *numbers, Weights: *weights}
		return sum.Check(n)
	})
}
