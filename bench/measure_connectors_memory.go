package main

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/topoc-dev/topoc/bench/workload/connectors"
	"github.com/topoc-dev/topoc/runtime/topo"
)

var kafkaStallChild = newChildJob("kafka-stall", func(args childArgs) (float64, error) {
	checkpoints, err := args.freshCheckpoints()
	if err != nil {
		return 0, err
	}
	total, _, err := connectors.Read(&connectors.Topic{Addr: args.URL, Name: args.Name}, args.Pause, checkpoints)
	if err != nil {
		return 0, err
	}
	peak, err := peakMemory(os.Getpid())
	return peak, errors.Join(err, connectors.Check(total, args.N))
})

var outageChild = newChildJob("outage", func(args childArgs) (peak float64, err error) {
	checkpoints, err := args.freshCheckpoints()
	if err != nil {
		return 0, err
	}
	network := new(connectors.Network)
	out, err := newOutput(args.Name, args.URL, network)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, out.Remove()) }()
	taken, err := connectors.WriteThroughOutage(out, network, args.N, args.Pause, checkpoints)
	if err != nil {
		return 0, err
	}
	peak, err = peakMemory(os.Getpid()) // before the check adds to it
	return peak, errors.Join(err, out.Check(taken))
})

func (args childArgs) freshCheckpoints() (topo.Option, error) {
	dir, err := os.MkdirTemp(args.Dir, "checkpoints-")
	return topo.Checkpoints(dir, args.Interval), err
}

// backlogArgs has the smaller backlog, which is several times what any connector holds.
func (e *env) backlogArgs(address string) childArgs {
	return childArgs{
		URL: address, N: sized[int64](e, 1_000_000, 500), Pause: sized(e, 2*time.Second, 50*time.Millisecond),
		Dir: e.scratch, Interval: e.checkpointInterval(),
	}
}

// addBacklogs adds two contenders, of which the second has ten times the backlog.
func (t *table) addBacklogs(name string, job childJob, once, tenTimes childArgs) {
	tenfold := name + ", ten times the backlog"
	t.contenders = append(t.contenders, job.contender(name, goal{}, once), job.contender(tenfold, goal{}, tenTimes))
	t.ratios = append(t.ratios, ratio{tenfold, name, atMost(1.1).meaning("the same")})
}

func kafkaStallMemory(e *env) (table, error) {
	addr, err := brokerAddr()
	if err != nil {
		return table{}, err
	}
	once, tenTimes := e.backlogArgs(addr), e.backlogArgs(addr)
	tenTimes.N *= 10
	for _, args := range []*childArgs{&once, &tenTimes} {
		topic, err := e.newTopic(addr)
		if err != nil {
			return table{}, err
		}
		if err := topic.Bare(args.N); err != nil {
			return table{}, err
		}
		args.Name = topic.Name
	}
	t := table{
		about: fmt.Sprintf("Peak resident memory (VmHWM) of a new process that reads a topic of %d orders to its end, with a checkpoint every %v. "+
			"Its bolt stalls for %v at the first.", once.N, once.Interval, once.Pause),
		unit: "MiB",
		slow: true,
	}
	t.addBacklogs(byTopoc, kafkaStallChild, once, tenTimes)
	return t, nil
}

func kafkaOutageMemory(e *env) (table, error) {
	addr, err := brokerAddr()
	return outageMemory(e.backlogArgs(addr), byAtLeastOnce, byExactlyOnce), err
}

func postgresOutageMemory(e *env) (table, error) {
	url, err := databaseURL()
	return outageMemory(e.backlogArgs(url), byPostgres), err
}

func outageMemory(args childArgs, sinks ...string) table {
	t := table{
		about: fmt.Sprintf("Peak resident memory (VmHWM) of a new process with a checkpoint every %v, whose sink loses its server after the first, "+
			"and is then offered %d orders. When it has taken none for %v, the server comes back, and must get all that were taken.",
			args.Interval, args.N, args.Pause),
		unit: "MiB",
		slow: true,
	}
	for _, args.Name = range sinks {
		tenTimes := args
		tenTimes.N *= 10
		t.addBacklogs(args.Name, outageChild, args, tenTimes)
	}
	return t
}
