package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/topoc-dev/topoc/bench/workload/nexmark"
)

// childVariable holds the request of a process that is to take one figure and exit.
const childVariable = "TOPOC_BENCH_CHILD"

// childArgs has the parameters of all the child jobs.
type childArgs struct {
	N        int64
	Width    int
	Pause    time.Duration
	TextPath string
	Dir      string
	// The server, and the job, topic or kind of sink on it.
	URL, Name string
	Interval  time.Duration // of checkpoints
	// The Nexmark query, and the result that it must give.
	Query string
	Want  nexmark.Result
}

type childRequest struct {
	Job  childJob
	Args childArgs
}

// A childJob names work that needs a process to itself, because the figure is
// the whole process's memory or CPU time.
type childJob string

var childJobs = map[childJob]func(childArgs) (float64, error){}

func newChildJob(name childJob, do func(childArgs) (float64, error)) childJob {
	childJobs[name] = do
	return name
}

func (job childJob) contender(name string, reach goal, args childArgs) contender {
	return contender{name: name, reach: reach, run: func() (float64, error) {
		if _, err := peakMemory(os.Getpid()); err != nil {
			return 0, err
		}
		cmd, err := job.command(args)
		if err != nil {
			return 0, err
		}
		out, err := output(cmd)
		if err != nil {
			return 0, err
		}
		return strconv.ParseFloat(strings.TrimSpace(out), 64)
	}}
}

func (job childJob) command(args childArgs) (*exec.Cmd, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	request, err := json.Marshal(childRequest{job, args})
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(self)
	cmd.Env = append(os.Environ(), childVariable+"="+string(request))
	return cmd, nil
}

// serveIfChild does not return in a child process.
func serveIfChild() {
	encoded := os.Getenv(childVariable)
	if encoded == "" {
		return
	}
	figure, err := serve(encoded)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	fmt.Println(figure)
	os.Exit(0)
}

func serve(encoded string) (float64, error) {
	var request childRequest
	if err := json.Unmarshal([]byte(encoded), &request); err != nil {
		return 0, fmt.Errorf("%s: %w", childVariable, err)
	}
	do := childJobs[request.Job]
	if do == nil {
		return 0, fmt.Errorf("%s: unknown job %q", childVariable, request.Job)
	}
	return do(request.Args)
}

// peakAfter runs a job, and returns this process's peak memory.
func peakAfter(do job, n int64) (float64, error) {
	if _, err := do(n); err != nil {
		return 0, err
	}
	return peakMemory(os.Getpid())
}

// output returns what a command prints, or an error with its complaint.
func output(cmd *exec.Cmd) (string, error) {
	var log strings.Builder
	cmd.Stderr = &log
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%v: %w\n%s", cmd, err, &log)
	}
	return string(out), nil
}
