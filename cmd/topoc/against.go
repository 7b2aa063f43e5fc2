package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/internal/upgrade"
)

// againstArgs ask whether a source can start from a checkpoint.
type againstArgs struct {
	Against     *string     `placeholder:"DIR" help:"Say whether the topology can start from this checkpoint folder or savepoint, and what would change. --nats and --job take its place."`
	Parallelism []taskCount `placeholder:"COMPONENT=N" sep:"none" help:"The program's -parallelism, for --against. May be repeated."`
	DropState   []string    `placeholder:"NAME" sep:"none" help:"The program's -drop-state, for --against. May be repeated."`

	NATS natsFlags `embed:""`
}

func (a againstArgs) isGiven() bool { return a.Against != nil || a.NATS != natsFlags{} }

func (a againstArgs) dir() string { return *cmp.Or(a.Against, new("")) }

// Validate is called by kong.
func (c *checkCmd) Validate() error {
	switch a := c.Against; {
	case a.isGiven(): // even as the empty name, which is what an unset variable gives in CI
		return a.NATS.checkPlace(a.dir())
	case len(a.Parallelism)+len(a.DropState) > 0:
		return errors.New("--parallelism and --drop-state need --against")
	}
	return nil
}

type taskCount struct {
	component string
	count     int
}

// UnmarshalText is called by kong.
func (t *taskCount) UnmarshalText(text []byte) error {
	component, count, _ := strings.Cut(string(text), "=")
	n, err := strconv.Atoi(count)
	if err != nil {
		return errors.New("want component=n, such as count=8")
	}
	*t = taskCount{component, n}
	return nil
}

// withProgramFlags lets flags be written with one dash, as the program and its refusals have them.
func withProgramFlags(args []string) []string {
	args = slices.Clone(args)
	for i, arg := range args {
		if name, _, _ := strings.Cut(arg, "="); name == "-drop-state" || name == "-parallelism" {
			args[i] = "-" + arg
		}
	}
	return args
}

func (a againstArgs) check(topologies []*dsl.Topology) (*upgrade.Verdict, error) {
	flags := upgrade.Flags{Parallelism: map[string]int{}, DropState: a.DropState, OverNATS: a.NATS.URL != ""}
	for _, given := range a.Parallelism {
		flags.Parallelism[given.component] = given.count
	}
	return readPlace(context.Background(), a.NATS, a.dir(), func(ctx context.Context, s checkpoint.Store) (*upgrade.Verdict, error) {
		return upgrade.Check(ctx, s, topologies, flags)
	})
}

func headline(v *upgrade.Verdict) string {
	can := "can"
	if v.Refusals != nil {
		can = "cannot"
	}
	return fmt.Sprintf("topology %s %s start from %s", v.Topology.Name, can, v.From)
}

func printVerdict(v *upgrade.Verdict) {
	if v == nil {
		return
	}
	for _, warning := range v.Warnings {
		fmt.Fprintln(os.Stderr, "topoc: warning:", warning)
	}
	switch {
	case v.Refusals != nil:
		printList(os.Stderr, headline(v), v.Refusals)
	case len(v.Changes) > 0:
		printList(os.Stdout, headline(v)+", with these changes", v.Changes)
	default:
		fmt.Println(headline(v) + ", with its state as it is")
	}
	printList(os.Stdout, "only a start can tell", v.Unknowns)
}

func printList(w io.Writer, heading string, lines []string) {
	if len(lines) > 0 {
		fmt.Fprintf(w, "%s:\n  %s\n", heading, strings.Join(lines, "\n  "))
	}
}

// verdictJSON gives a verdict as diagnostics at the topology's name.
func verdictJSON(v *upgrade.Verdict) (list []jsonDiagnostic) {
	if v == nil {
		return nil
	}
	add := func(severity, prefix string, lines ...string) {
		for _, line := range lines {
			list = append(list, jsonDiagnostic{jsonMessage: messageAt(v.Topology.Span, prefix+line), Severity: severity})
		}
	}
	add("warning", "", v.Warnings...)
	if v.Refusals != nil {
		add("error", headline(v)+": ", strings.Join(v.Refusals, "\n"))
	} else {
		add("note", "", headline(v))
	}
	add("note", "", v.Changes...)
	add("note", "only a start can tell ", v.Unknowns...)
	return list
}
