package engine

import (
	"errors"
	"fmt"
	"time"
)

// DefaultDrainTimeout is how long a stop may take unless configured otherwise.
const DefaultDrainTimeout = 30 * time.Second

// DefaultCheckpointInterval is the time between checkpoints unless configured otherwise.
const DefaultCheckpointInterval = time.Second

// Config is the sum of a run's options.
type Config struct {
	Parallelism  map[string]int
	DrainTimeout time.Duration
	Workers      int // simulated in this process
	SerializeAll bool

	Checkpoints        bool
	CheckpointDir      string
	CheckpointInterval time.Duration
	// IntervalFlagSet asks for checkpoints where they need no folder.
	IntervalFlagSet bool

	substitutions []substitution

	Driver Driver
	// Supervises says that this process runs no task, and only looks after others that do.
	Supervises bool
	// LeaseTTL replaces a cluster's default, for tests that a stalled machine must not disturb.
	LeaseTTL time.Duration
	// Problem is set by an option that finds itself unusable.
	Problem error

	// Abort ends the run at once, with the error received.
	Abort <-chan error
	// Services start before the run, and are stopped after it.
	Services []func(*Job) (stop func(), err error)
	// Observers see each epoch before its constructors are called. What they
	// return is called when it has ended.
	Observers []func(Monitor) (ended func())
}

// An Option changes a [Config]. The zero Option changes nothing.
type Option struct {
	apply     func(*Config)
	fromFlags bool
}

// NewOption returns an option that the program chose.
func NewOption(apply func(*Config)) Option { return Option{apply: apply} }

// NewFlagOption returns an option that the command line chose, and that
// therefore overrides the program's.
func NewFlagOption(apply func(*Config)) Option { return Option{apply: apply, fromFlags: true} }

// FromFlags reports whether o came from [NewFlagOption].
func (o Option) FromFlags() bool { return o.fromFlags }

func newConfig(options []Option) (*Config, error) {
	c := &Config{Parallelism: map[string]int{}, DrainTimeout: DefaultDrainTimeout, Workers: 1, CheckpointInterval: DefaultCheckpointInterval}
	for _, fromFlags := range []bool{false, true} {
		for _, o := range options {
			if o.apply != nil && o.fromFlags == fromFlags {
				o.apply(c)
			}
		}
	}
	if c.Problem != nil {
		return nil, c.Problem
	}
	if c.DrainTimeout <= 0 {
		return nil, fmt.Errorf("the drain timeout is %v; it must be positive", c.DrainTimeout)
	}
	if c.CheckpointInterval <= 0 {
		return nil, fmt.Errorf("the checkpoint interval is %v; it must be positive", c.CheckpointInterval)
	}
	if c.Checkpoints && c.CheckpointDir == "" {
		return nil, errors.New("the name of the checkpoint folder is empty")
	}
	if c.Workers < 1 {
		return nil, fmt.Errorf("the number of workers is %d; it must be at least 1", c.Workers)
	}
	return c, nil
}
