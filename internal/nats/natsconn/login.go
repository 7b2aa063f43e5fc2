package natsconn

import (
	"cmp"
	"errors"
	"os"
)

// A Login is how a process and a server prove to each other who they are.
type Login struct {
	User, Password, Token string
	// These name files.
	Creds, NKey, CA, Cert, Key string
}

// A Field is one setting of a login.
type Field struct {
	Value                 *string
	Flag, Variable, Usage string
}

// Fields returns all settings of l.
func (l *Login) Fields() []Field {
	return []Field{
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

// WithEnvironment fills in what no flag gave. A flag that chooses a way to log
// in shuts out the variables of the other ways.
func (l Login) WithEnvironment() Login {
	var env Login
	for _, f := range env.Fields() {
		*f.Value = os.Getenv(f.Variable)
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
