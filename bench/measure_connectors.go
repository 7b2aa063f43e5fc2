package main

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/topoc-dev/topoc/bench/workload/connectors"
	"github.com/topoc-dev/topoc/runtime/topo"
)

const (
	byFranz = "bare franz-go"
	byCopy  = "bare COPY"
)

func kafkaSpoutSpeed(e *env) (table, error) {
	addr, err := brokerAddr()
	if err != nil {
		return table{}, err
	}
	topic, err := e.newTopic(addr)
	if err != nil {
		return table{}, err
	}
	var filled int64
	fill := func(n int64) error {
		from := filled
		filled = n
		return topic.Produce(from, n)
	}
	r := newRace(e)
	spout := r.checkpointed(byTopoc, func(n int64, checkpoints topo.Option) (time.Duration, int64, error) {
		if err := fill(n); err != nil {
			return 0, 0, err
		}
		start := time.Now()
		total, completed, err := connectors.Read(topic, 0, checkpoints)
		if err != nil {
			return 0, 0, err
		}
		return time.Since(start), completed, connectors.Check(total, n)
	})
	loop := r.bare(byFranz, func(n int64) (time.Duration, error) {
		start := time.Now()
		total, err := topic.Loop()
		if err != nil {
			return 0, err
		}
		return time.Since(start), connectors.Check(total, n)
	})
	return table{
		about: fmt.Sprintf("One task reads committed JSON orders from %d partitions, and a fused bolt adds them up. "+
			"The bare loop polls, and gives each record to encoding/json. %s", connectors.Partitions, r.about()),
		unit:       "M records/s",
		contenders: []contender{spout, loop},
		ratios:     []ratio{{byTopoc, byFranz, atLeast(1.2)}},
	}, nil
}

func kafkaSinkSpeed(e *env) (table, error) {
	addr, err := brokerAddr()
	if err != nil {
		return table{}, err
	}
	r := newRace(e)
	return table{
		about: fmt.Sprintf("One task writes keyed JSON orders to a new topic of %d partitions. The bare client has the sink's encoder, "+
			"produces without waiting, and flushes once. %s", connectors.Partitions, r.about()),
		unit:       "M records/s",
		contenders: []contender{r.sink(byAtLeastOnce, addr), r.sink(byExactlyOnce, addr), r.bareWriter(byFranz, byAtLeastOnce, addr)},
		ratios:     []ratio{{byAtLeastOnce, byFranz, atLeast(0.8)}, {byExactlyOnce, byFranz, atLeast(0.5)}},
	}, nil
}

func postgresSinkSpeed(e *env) (table, error) {
	url, err := databaseURL()
	if err != nil {
		return table{}, err
	}
	r := newRace(e)
	return table{
		about:      "One task writes orders to a new table with no index, exactly once. The bare client is one call of pgx's CopyFrom. " + r.about(),
		unit:       "M rows/s",
		contenders: []contender{r.sink(byPostgres, url), r.bareWriter(byCopy, byPostgres, url)},
		ratios:     []ratio{{byPostgres, byCopy, atLeast(0.5)}},
	}, nil
}

// A race has contenders that move the same number of orders. Those with
// checkpoints take their turns first, since they may need more orders for all.
type race struct {
	*env
	orders int64
	spans  int64 // the fewest checkpoint intervals in a run
}

func newRace(e *env) *race {
	return &race{env: e, orders: sized[int64](e, 1_000_000, 1000), spans: sized[int64](e, 3, 0)}
}

func (r *race) about() string {
	return fmt.Sprintf("topoc takes a checkpoint to disk every %v. Its runs span at least three, and are timed from the start to the last commit.", r.checkpointInterval())
}

// A checkpointedJob is a job that also says how many checkpoints it completed.
type checkpointedJob func(n int64, checkpoints topo.Option) (took time.Duration, completed int64, err error)

// checkpointed makes a contender that repeats a run which was too short with more orders.
func (r *race) checkpointed(name string, do checkpointedJob) contender {
	run := func() (float64, error) {
		for least := time.Duration(r.spans) * r.checkpointInterval(); ; {
			dir, err := os.MkdirTemp(r.scratch, "checkpoints-")
			if err != nil {
				return 0, err
			}
			took, completed, err := do(r.orders, topo.Checkpoints(dir, r.checkpointInterval()))
			switch err := errors.Join(err, os.RemoveAll(dir)); {
			case err != nil:
				return 0, err
			case took < least:
				r.orders = int64(float64(r.orders) * 1.3 * least.Seconds() / took.Seconds())
			case completed < max(1, r.spans):
				return 0, fmt.Errorf("a run of %v completed only %d checkpoints", took, completed)
			default:
				return millionsPerSecond(r.orders, took), nil
			}
		}
	}
	c := contender{name: name, profiled: true, run: run}
	if !r.tiny {
		c.warmUp = func() error {
			_, err := run()
			return err
		}
	}
	return c
}

// bare makes a contender that needs no warm-up, since the others have warmed up the server.
func (r *race) bare(name string, do job) contender {
	return contender{name: name, run: func() (float64, error) {
		took, err := do(r.orders)
		return millionsPerSecond(r.orders, took), err
	}}
}

func (r *race) sink(sink, address string) contender {
	return r.checkpointed(sink, func(n int64, checkpoints topo.Option) (took time.Duration, completed int64, err error) {
		took, err = timeWriting(sink, address, n, func(out connectors.Output) (err error) {
			completed, err = connectors.Write(out, n, checkpoints)
			return err
		})
		return took, completed, err
	})
}

func (r *race) bareWriter(name, sink, address string) contender {
	return r.bare(name, func(n int64) (time.Duration, error) {
		return timeWriting(sink, address, n, func(out connectors.Output) error { return out.Bare(n) })
	})
}

// timeWriting gives write a new output of a sink, and checks it for n orders.
func timeWriting(sink, address string, n int64, write func(connectors.Output) error) (took time.Duration, err error) {
	out, err := newOutput(sink, address, nil)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, out.Remove()) }()
	start := time.Now()
	if err := write(out); err != nil {
		return 0, err
	}
	took = time.Since(start)
	return took, out.Check(n)
}
