// Bench measures topoc beside its peers, and prints Markdown tables.
//
//	go run . [-rounds N] [-only REGEXP] [-tiny] [-flink=false] [-storm=false] [-jet=false] [-cpuprofile DIR]
//
// The contenders of a measure take turns, round after round, and every result
// is checked. A wrong result fails the command; a missed goal does not.
// The measures of Kafka and PostgreSQL are left out unless ../.ci/with-servers
// runs the command.
//
// To add a measure, write a function that returns its table, in a file of its
// own, and name it in measures.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/topoc-dev/topoc/bench/workload/nexmark"
)

var measures = []measure{
	{"wordcount", wordcountSpeed},
	{"pipe", pipeSpeed},
	{"pipe-types", paymentsSpeed},
	{"chain", chainSpeed},
	{"codec", codecSpeed},
	{"read-jsonlines", readJSONLinesSpeed},
	{"read-csv", readCSVSpeed},
	{"latency", hopLatency},
	{"idle", idleCPU},
	{"memory", wordcountMemory},
	{"allocations", allocations},
	{"wide-speed", wideSpeed},
	{"wide-memory", wideMemory},
	{"stall", stallMemory},
	{"state-speed", stateSpeed},
	{"state-size", stateSize},
	{"state-1-million", largeState(1)},
	{"state-10-million", largeState(10)},
	{"time-pipe", timedPipeSpeed},
	{"time-ordered", orderedSpeed},
	{"time-latency", timerLatency},
	{"time-backfill", backfillMemory},
	{"time-timers", timerCost},
	{"nexmark-q3", nexmarkSpeed(nexmark.Q3, 20_000_000)},
	{"nexmark-q5", nexmarkSpeed(nexmark.Q5, 4_000_000)},
	{"nexmark-q7", nexmarkSpeed(nexmark.Q7, 4_000_000)},
	{"nexmark-q8", nexmarkSpeed(nexmark.Q8, 10_000_000)},
	{"nexmark-q11", nexmarkSpeed(nexmark.Q11, 4_000_000)},
	{"nexmark-mean", nexmarkMean},
	{"nexmark-checkpoints", nexmarkCheckpoints},
	{"nexmark-memory", nexmarkMemory},
	{"window-slices", slicesSpeed},
	{"window-hot-key", hotKeySpeed},
	{"kafka-spout", kafkaSpoutSpeed},
	{"kafka-sink", kafkaSinkSpeed},
	{"postgres-sink", postgresSinkSpeed},
	{"kafka-stall", kafkaStallMemory},
	{"kafka-outage", kafkaOutageMemory},
	{"postgres-outage", postgresOutageMemory},
	{"cluster-wordcount", clusterWordcount},
	{"cluster-link", clusterLink},
	{"cluster-recovery", clusterRecovery},
	{"local-recovery", localRecovery},
	{"generate", generateTime},
	{"check-keyed", checkKeyedTime},
	{"check-chain", checkChainTime},
}

type options struct {
	rounds     int
	only       *regexp.Regexp
	tiny       bool
	included   map[peer]*bool
	profileDir string
}

func main() {
	serveIfChild()
	opts, err := parseFlags(os.Args[1:])
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
	if err := run(opts, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func parseFlags(args []string) (opts options, err error) {
	var names []string
	for _, m := range measures {
		names = append(names, m.name)
	}
	known := strings.Join(names, ", ")

	fs := flag.NewFlagSet("bench", flag.ExitOnError)
	fs.IntVar(&opts.rounds, "rounds", 0, "timed runs of each contender (default 5, or 1 with -tiny)")
	only := fs.String("only", "", "take only the measures that match this `regexp`: "+known)
	fs.BoolVar(&opts.tiny, "tiny", false, "only show that everything works: tiny sizes, synthetic text, no JVM")
	opts.included = map[peer]*bool{}
	for _, p := range peers {
		opts.included[p] = fs.Bool(p.folder(), true, fmt.Sprintf("include %s, which is downloaded on first use", p))
	}
	fs.StringVar(&opts.profileDir, "cpuprofile", "", "write a CPU profile of each of topoc's speed runs to this `folder`")
	if err := fs.Parse(args); err != nil {
		return opts, err
	}
	if opts.only, err = regexp.Compile(*only); err != nil {
		return opts, fmt.Errorf("-only: %w", err)
	}
	switch {
	case fs.NArg() > 0:
		return opts, fmt.Errorf("unexpected argument %q; -only picks measures", fs.Arg(0))
	case !slices.ContainsFunc(names, opts.only.MatchString):
		return opts, fmt.Errorf("-only %q matches none of %s", *only, known)
	case opts.rounds < 0:
		return opts, errors.New("-rounds must be positive")
	case opts.rounds == 0 && opts.tiny:
		opts.rounds = 1
	case opts.rounds == 0:
		opts.rounds = 5
	}
	return opts, nil
}

func run(opts options, w io.Writer) error {
	fmt.Fprintf(w, "# Benchmarks\n\n%s, %s/%s, GOMAXPROCS %d, rounds: %d. A ratio is the median of the rounds' own ratios.\n",
		runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0), opts.rounds)
	if opts.tiny {
		fmt.Fprintln(w, "\nThe sizes are tiny, so the figures mean nothing.")
	}
	var failures []error
	taken := record{}
	for _, m := range measures {
		if !opts.only.MatchString(m.name) {
			continue
		}
		if err := m.take(opts, taken, w); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", m.name, err))
		}
	}
	return errors.Join(failures...)
}
