package topo

import (
	"errors"
	"flag"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/engine"
	"github.com/topoc-dev/topoc/runtime/internal/flags"
)

// Flags adds the flags of [Main] to fs, for a program that parses its command
// line itself, and returns the option that applies them. It leaves alone any
// name that fs has already. A flag that is set overrides other options.
func Flags(fs *flag.FlagSet) Option {
	parallelism := map[string]int{}
	flags.Func(fs, "parallelism", "run a component with this many tasks, as `component=n`; may be repeated", func(s string) error {
		component, count, _ := strings.Cut(s, "=")
		n, err := strconv.Atoi(count)
		if err != nil {
			return errors.New("want component=n, such as count=8")
		}
		parallelism[component] = n
		return nil
	})
	drainTimeout := flags.Duration(fs, "drain-timeout", engine.DefaultDrainTimeout, "abort a stop that takes longer than this `duration`")
	dir := flags.String(fs, "checkpoint-dir", "keep checkpoints in this `folder`, and resume from them")
	interval := flags.Duration(fs, "checkpoint-interval", engine.DefaultCheckpointInterval, "leave this `duration` between checkpoints")
	savepoint := flags.String(fs, "from-savepoint", "start from the savepoint in this `folder`, unless the job's checkpoints come from it")
	discard := flags.Bool(fs, "discard-checkpoints", "let -from-savepoint replace the job's own checkpoints")
	var drop []string
	flags.Func(fs, "drop-state", "let the start lose the stored `component[.state[.field]]` if it cannot be carried over; may be repeated", func(name string) error {
		drop = append(drop, name)
		return nil
	})
	untilCaughtUp := flags.Bool(fs, "until-caught-up", "stop in order once the spouts have nothing to read")

	return Option(engine.NewFlagOption(func(c *engine.Config) {
		maps.Copy(c.Parallelism, parallelism)
		drainTimeout.IfSet(func(d time.Duration) { c.DrainTimeout = d })
		interval.IfSet(c.SetCheckpointInterval)
		dir.IfSet(c.SetCheckpointDir)
		savepoint.IfSet(c.SetSavepoint)
		discard.IfSet(func(on bool) { c.Savepoint.Discard = on })
		c.DropState = append(c.DropState, drop...)
		untilCaughtUp.IfSet(func(on bool) { c.UntilCaughtUp = on })
	}))
}
