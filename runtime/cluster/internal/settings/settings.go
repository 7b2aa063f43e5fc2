// Package settings defines the flags of a cluster, and connects as they say.
package settings

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/topoc-dev/topoc/runtime/cluster/internal/worker"
	"github.com/topoc-dev/topoc/runtime/internal/engine"
	"github.com/topoc-dev/topoc/runtime/internal/flags"
)

// Settings are the values of the flags.
type Settings struct {
	URL   string // "" without -nats
	Login Login
	// Options has 0 Workers without -workers.
	worker.Options

	// secrets has every value that a flag for a password or token was given, by its name.
	secrets map[string][]string
}

// A Login is how a process and a server prove to each other who they are.
type Login struct {
	User, Password, Token string
	// These name files.
	Creds, NKey, CA, Cert, Key string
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
	for _, f := range s.Login.fields() {
		text(f.value, f.flag, fmt.Sprintf("%s (default $%s)", f.usage, f.variable))
	}
	return func() Settings {
		read := s
		read.Login = s.Login.withEnvironment()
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

type loginField struct {
	value                 *string
	flag, variable, usage string
}

func (l *Login) fields() []loginField {
	return []loginField{
		{&l.User, "nats-user", "NATS_USER", "log in to NATS as this `user`"},
		{&l.Password, "nats-password", "NATS_PASSWORD", "the NATS user's `password`"},
		{&l.Token, "nats-token", "NATS_TOKEN", "log in to NATS with this `token`"},
		{&l.Creds, "nats-creds", "NATS_CREDS", "log in to NATS with this credentials `file`"},
		{&l.NKey, "nats-nkey", "NATS_NKEY", "log in to NATS with the nkey seed in this `file`"},
		{&l.CA, "nats-ca", "NATS_CA", "trust the certificate authorities in this `file` for TLS with NATS"},
		{&l.Cert, "nats-cert", "NATS_CERT", "show NATS the client certificate in this `file`"},
		{&l.Key, "nats-key", "NATS_KEY", "the `file` with the client certificate's private key"},
	}
}

// withEnvironment fills in what no flag gave. A flag that chooses a way to log
// in shuts out the variables of the other ways.
func (l Login) withEnvironment() Login {
	var env Login
	for _, f := range env.fields() {
		*f.value = os.Getenv(f.variable)
	}
	if l.User+l.Password+l.Token+l.Creds+l.NKey == "" {
		l.Token, l.Creds, l.NKey = env.Token, env.Creds, env.NKey
		l.User, l.Password = env.User, env.Password
	} else if l.User+l.Password != "" {
		l.User, l.Password = cmp.Or(l.User, env.User), cmp.Or(l.Password, env.Password)
	}
	l.CA, l.Cert, l.Key = cmp.Or(l.CA, env.CA), cmp.Or(l.Cert, env.Cert), cmp.Or(l.Key, env.Key)
	return l
}

func (l Login) check() error {
	switch {
	case l.Creds != "" && l.NKey != "":
		return errors.New("both a credentials file and an nkey are given; use -nats-creds or -nats-nkey")
	case l.Password != "" && l.User == "":
		return errors.New("a NATS password needs a user: -nats-user or $NATS_USER")
	case (l.Cert == "") != (l.Key == ""):
		return errors.New("a client certificate and its key go together: -nats-cert and -nats-key, or $NATS_CERT and $NATS_KEY")
	}
	return nil
}

// Driver makes the run a worker that connects to s.URL.
func (s Settings) Driver() engine.Driver {
	s.Workers = cmp.Or(s.Workers, 1)
	return engine.Driver{Workers: s.Workers, Run: s.Run, Check: func(c *engine.Config) error {
		_, err := s.servers()
		return cmp.Or(err, s.Login.check(), s.Check(c))
	}}
}
