package main

import (
	"time"

	"github.com/nats-io/nats.go"

	"github.com/topoc-dev/topoc/bench/workload/link"
	"github.com/topoc-dev/topoc/bench/workload/tally"
	"github.com/topoc-dev/topoc/bench/workload/wordcount"
	"github.com/topoc-dev/topoc/runtime/topo"
)

const sharesCores = " The NATS server runs in another process on the same cores, and start-up is not timed."

var (
	countAlone = newWorkerJob("count alone", func(_ *nats.Conn, args childArgs) error { return countShare(args) })
	countHalf  = newWorkerJob("count half", func(nc *nats.Conn, args childArgs) error { return countShare(args, oneOfTwo(nc, args)) })
)

func countShare(args childArgs, opts ...topo.Option) error {
	lines, err := readLines(args.TextPath)
	if err != nil {
		return err
	}
	counts, span, err := wordcount.Share(lines, args.N, opts...)
	if err == nil {
		message{Span: span, Counts: counts}.tell()
	}
	return err
}

func clusterWordcount(e *env) (table, error) {
	const byOne, byTwo = "1 process", "2 workers"
	t, err := e.loadText()
	if err != nil {
		return table{}, err
	}
	b, err := e.startBroker()
	if err != nil {
		return table{}, err
	}
	counting := func(name string, jobs ...childJob) contender {
		// Credit grows with each round trip, which would be much of a shorter run.
		return e.speedFor(sized(e, 3*time.Second, 10*time.Millisecond), name, t.reference.Words, func(repeats int64) (time.Duration, error) {
			took, counts, err := b.run(childArgs{N: repeats, TextPath: t.path}, jobs...)
			if err != nil {
				return 0, err
			}
			return took, t.reference.Check(counts, repeats)
		})
	}
	return table{
		about:      "The word count over " + t.name + ", without checkpoints." + sharesCores,
		unit:       "M words/s",
		contenders: []contender{counting(byOne, countAlone), counting(byTwo, countHalf, countHalf)},
		ratios:     []ratio{{byTwo, byOne, atLeast(0.6)}},
	}, nil
}

var (
	linkEnd = newWorkerJob("link", func(nc *nats.Conn, args childArgs) error {
		return tellSpan(link.Topoc(args.N, oneOfTwo(nc, args)))
	})
	barePublisher = newWorkerJob("publish", func(nc *nats.Conn, args childArgs) error {
		return tellSpan(link.Publish(nc, args.Name, args.N))
	})
	bareSubscriber = newWorkerJob("subscribe", func(nc *nats.Conn, args childArgs) error {
		return tellSpan(link.Subscribe(nc, args.Name, args.N))
	})
)

func tellSpan(span tally.Span, err error) error {
	if err == nil {
		message{Span: span}.tell()
	}
	return err
}

func clusterLink(e *env) (table, error) {
	const byNATS = "bare NATS"
	b, err := e.startBroker()
	if err != nil {
		return table{}, err
	}
	sending := func(name string, jobs ...childJob) contender {
		c := e.speed(name, link.BlobSize, func(n int64) (time.Duration, error) {
			took, _, err := b.run(childArgs{N: n}, jobs...)
			return took, err
		})
		c.profiled = false // the work is in other processes
		return c
	}
	return table{
		about: "One process sends another 64 KiB payloads: as tuples from a spout to a bolt, or as NATS messages with at most 16 MiB in flight." +
			sharesCores,
		unit:       "MB/s",
		contenders: []contender{sending(byNATS, barePublisher, bareSubscriber), sending(byTopoc, linkEnd, linkEnd)},
		ratios:     []ratio{{byTopoc, byNATS, atLeast(0.7)}},
	}, nil
}
