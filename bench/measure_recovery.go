package main

import (
	"flag"
	"os"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/topoc-dev/topoc/bench/workload/link"
	"github.com/topoc-dev/topoc/runtime/cluster/local"
	"github.com/topoc-dev/topoc/runtime/topo"
)

var (
	follower = newWorkerJob("follow", func(nc *nats.Conn, args childArgs) error { return follow(args, oneOfTwo(nc, args)) })
	// The children of localFollowers inherit its job, and its standard input and output.
	localFollowers = newChildJob("follow locally", func(args childArgs) (float64, error) {
		go exitWithParent()
		flags := flag.NewFlagSet("", flag.ContinueOnError)
		workers := local.Flags(flags)
		if err := flags.Set("workers", "2"); err != nil {
			return 0, err
		}
		return 0, follow(args, workers)
	})
)

func follow(args childArgs, workers topo.Option) error {
	return link.Count(func(p link.Progress) { message{Progress: p}.tell() }, workers, topo.Checkpoints(args.Dir, args.Pause))
}

const recoveryEnds = " The time runs until a bolt on each worker has rolled back and received the tuple that was due."

func localRecovery(e *env) (table, error) {
	return table{
		about:      "One of the two children of -workers 2 is killed after a checkpoint, and its parent replaces it." + recoveryEnds,
		unit:       "s",
		contenders: e.killingEach(new(broker), atMost(1), []childJob{localFollowers}, nil),
	}, nil
}

func clusterRecovery(e *env) (table, error) {
	b, err := e.startBroker()
	if err != nil {
		return table{}, err
	}
	return table{
		about:      "One of two workers with no parent is killed after a checkpoint, and a new process is started at once." + recoveryEnds,
		unit:       "s",
		slow:       true,
		contenders: e.killingEach(b, atMost(10), []childJob{follower, follower}, []childJob{follower}),
	}, nil
}

// killingEach has a contender for each victim. The successors are started after the kill.
func (e *env) killingEach(b *broker, reach goal, jobs, successors []childJob) (contenders []contender) {
	for victim, name := range []string{"worker 0, which coordinates", "worker 1"} {
		contenders = append(contenders, contender{name: name, reach: reach, run: func() (float64, error) {
			dir, err := os.MkdirTemp(e.scratch, "checkpoints-")
			if err != nil {
				return 0, err
			}
			c := b.newCrew(childArgs{Dir: dir, Pause: e.checkpointInterval()})
			defer c.dismiss()
			if err := c.start(jobs...); err != nil {
				return 0, err
			}
			took, err := c.timeRecovery(victim, successors)
			return took.Seconds(), err
		}})
	}
	return contenders
}

func (c *crew) timeRecovery(victim int, successors []childJob) (time.Duration, error) {
	// awaitBoth returns the process ids by worker.
	awaitBoth := func(killed int, resumed bool) (map[int]int, error) {
		workers := map[int]int{}
		return workers, c.await(killed, func(m message) bool {
			if m.Progress.Resumed == resumed {
				workers[m.Progress.Worker] = m.Progress.PID
			}
			return len(workers) == 2
		})
	}
	workers, err := awaitBoth(0, false)
	if err != nil {
		return 0, err
	}
	process, err := os.FindProcess(workers[victim])
	if err != nil {
		return 0, err
	}
	start := time.Now()
	if err := process.Kill(); err != nil {
		return 0, err
	}
	if err := c.start(successors...); err != nil {
		return 0, err
	}
	_, err = awaitBoth(workers[victim], true)
	return time.Since(start), err
}
