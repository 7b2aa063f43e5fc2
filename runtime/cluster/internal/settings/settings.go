// Package settings defines the flags of a cluster, and connects as they say.
package settings

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/topoc-dev/topoc/internal/nats/natsconn"
	"github.com/topoc-dev/topoc/runtime/cluster/internal/worker"
	"github.com/topoc-dev/topoc/runtime/internal/engine"
	"github.com/topoc-dev/topoc/runtime/internal/flags"
)

// Settings are the values of the flags.
type Settings struct {
	URL   string // "" without -nats
	Login natsconn.Login
	// Options has 0 Workers without -workers.
	worker.Options

	// secrets has every value that a flag for a password or token was given, by its name.
	secrets map[string][]string
}

// Define adds the flags to fs, but for names that it has already. What it
// returns reads them, once fs is parsed.
func Define(fs *flag.FlagSet) func() Settings {
	s := Settings{secrets: map[string][]string{}}
	// A string flag cannot be refused, so the flag package never quotes a secret.
	text := func(value *string, name, usage string) {
		flags.Func(fs, name, usage, func(v string) error {
			if *value = v; value == &s.Login.Password || value == &s.Login.Token {
				s.secrets[name] = append(s.secrets[name], v)
			}
			return nil
		})
	}
	count := func(value *int, name, usage string) {
		flags.Func(fs, name, usage, func(v string) (err error) {
			if *value, err = strconv.Atoi(v); err != nil || *value < 1 {
				return errors.New("want a whole number, at least 1")
			}
			return nil
		})
	}
	flags.Func(fs, "nats", "run as one worker of a job, over the NATS servers at these `URLs`, separated by commas", func(v string) error {
		if v == "" {
			return errors.New("want a URL, such as nats://localhost:4222")
		}
		s.URL = v
		return nil
	})
	count(&s.Workers, "workers", "spread the tasks over this `number` of processes (default 1)")
	text(&s.Job, "job", "the `name` of the job on the NATS server (default the topology's)")
	count(&s.Replicas, "nats-replicas", "keep this `number` of copies of leases and checkpoints (default 3 on a NATS cluster, otherwise 1)")
	text(&s.Domain, "nats-domain", "keep leases and checkpoints in this JetStream `domain` (default the server's own)")
	for _, f := range s.Login.Fields() {
		text(f.Value, f.Flag, fmt.Sprintf("%s (default $%s)", f.Usage, f.Variable))
	}
	return func() Settings {
		read := s
		read.Login = s.Login.WithEnvironment()
		return read
	}
}

// WithoutSecrets returns a copy of a command line, in which the flags for a
// password and a token are empty.
func (s Settings) WithoutSecrets(args []string) []string {
	clean := slices.Clone(args)
	for i, arg := range args {
		dashed, value, joined := strings.Cut(arg, "=")
		name := strings.TrimLeft(dashed, "-")
		switch given := s.secrets[name]; {
		case name == dashed:
		case joined && slices.Contains(given, value):
			clean[i] = dashed + "="
		case !joined && i+1 < len(args) && slices.Contains(given, args[i+1]):
			clean[i+1] = ""
		}
	}
	return clean
}

// Driver makes the run a worker that connects to s.URL.
func (s Settings) Driver() engine.Driver {
	s.Workers = cmp.Or(s.Workers, 1)
	return engine.Driver{Workers: s.Workers, Run: s.Run, Check: func(c *engine.Config) error {
		return cmp.Or(natsconn.Check(s.URL, s.Login), s.Check(c))
	}}
}
