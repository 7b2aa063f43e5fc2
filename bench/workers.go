package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/topoc-dev/topoc/bench/workload/link"
	"github.com/topoc-dev/topoc/bench/workload/tally"
	"github.com/topoc-dev/topoc/bench/workload/wordcount"
	"github.com/topoc-dev/topoc/runtime/cluster"
	"github.com/topoc-dev/topoc/runtime/topo"
)

const workerPatience = 2 * time.Minute

// A message is a line that a worker process prints for its parent.
type message struct {
	Span     tally.Span
	Counts   []wordcount.Counts
	Progress link.Progress
	// The keys that a task has restored, and the bytes that its worker has received for that.
	Restored int
	Received uint64

	from *os.Process
	err  error
}

var telling sync.Mutex

func (m message) tell() {
	telling.Lock()
	defer telling.Unlock()
	_ = json.NewEncoder(os.Stdout).Encode(m) // fails only if the parent is gone
}

// newWorkerJob is [newChildJob] for a process that connects to NATS, and reports in messages.
func newWorkerJob(name childJob, do func(*nats.Conn, childArgs) error) childJob {
	return newChildJob(name, func(args childArgs) (float64, error) {
		go exitWithParent()
		nc, err := nats.Connect(args.URL)
		if err != nil {
			return 0, err
		}
		defer nc.Close()
		return 0, do(nc, args)
	})
}

func exitWithParent() {
	_, _ = io.Copy(io.Discard, os.Stdin)
	os.Exit(1)
}

func oneOfTwo(nc *nats.Conn, args childArgs) topo.Option {
	return cluster.Connection(nc, cluster.Job{Name: args.Name, Workers: 2})
}

// A broker is a NATS server in this process, which otherwise waits for its workers.
type broker struct {
	url   string
	crews int
}

func (e *env) startBroker() (*broker, error) {
	s, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, StoreDir: e.scratch, NoSigs: true})
	if err != nil {
		return nil, err
	}
	s.Start()
	e.cleanUps = append(e.cleanUps, s.Shutdown)
	if !s.ReadyForConnections(workerPatience) {
		return nil, errors.New("the NATS server did not start")
	}
	return &broker{url: s.ClientURL()}, nil
}

// A crew is the processes of one run, under a job name of their own.
type crew struct {
	args      childArgs
	processes []*os.Process
	messages  chan message
	dismissed chan struct{}
	readers   sync.WaitGroup
}

func (b *broker) newCrew(args childArgs) *crew {
	b.crews++
	args.URL, args.Name = b.url, fmt.Sprint("run", b.crews)
	return &crew{args: args, messages: make(chan message), dismissed: make(chan struct{})}
}

func (c *crew) start(jobs ...childJob) error {
	for _, job := range jobs {
		cmd, err := job.command(c.args)
		if err != nil {
			return err
		}
		log := new(strings.Builder)
		cmd.Stderr = log
		_, inErr := cmd.StdinPipe()
		out, outErr := cmd.StdoutPipe()
		if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
			return err
		}
		c.processes = append(c.processes, cmd.Process)
		c.readers.Go(func() {
			// The figure that every child prints last is no message, and ends the loop.
			for lines := json.NewDecoder(out); ; {
				m := message{from: cmd.Process}
				if lines.Decode(&m) != nil {
					break
				}
				c.pass(m)
			}
			if err := cmd.Wait(); err != nil {
				c.pass(message{from: cmd.Process, err: fmt.Errorf("%s: %w\n%s", job, err, log)})
			}
		})
	}
	return nil
}

func (c *crew) pass(m message) {
	select {
	case c.messages <- m:
	case <-c.dismissed:
	}
}

// await hands messages to take until that returns true. It ignores those of a killed process.
func (c *crew) await(killedPID int, take func(message) bool) error {
	for timeout := time.After(workerPatience); ; {
		select {
		case m := <-c.messages:
			if m.from.Pid != killedPID && (m.err != nil || take(m)) {
				return m.err
			}
		case <-timeout:
			return fmt.Errorf("the workers took more than %v", workerPatience)
		}
	}
}

func (c *crew) dismiss() {
	close(c.dismissed)
	for _, p := range c.processes {
		_ = p.Kill() // it may have ended
	}
	c.readers.Wait()
}

// run starts a process for each job, and combines the one message of each.
func (b *broker) run(args childArgs, jobs ...childJob) (took time.Duration, counts []wordcount.Counts, err error) {
	c := b.newCrew(args)
	defer c.dismiss()
	if err := c.start(jobs...); err != nil {
		return 0, nil, err
	}
	var span tally.Span
	heard := 0
	err = c.await(0, func(m message) bool {
		span, counts, heard = span.Join(m.Span), append(counts, m.Counts...), heard+1
		return heard == len(jobs)
	})
	return span.End.Sub(span.Start), counts, err
}
