// Package natsconn connects to NATS as the flags of a cluster say.
package natsconn

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
)

const (
	dialTimeout   = 5 * time.Second
	reconnectWait = 250 * time.Millisecond
	// pingInterval finds a connection that died without a word, in three times as long.
	pingInterval = 3 * time.Second
	// repeatAfter is the time between two log lines with the same error.
	repeatAfter = 10 * time.Second
)

// Connect tries each server once. After that, the connection is made again
// whenever it is lost.
func Connect(urls string, login Login, log *slog.Logger) (*nats.Conn, error) {
	servers, err := parseServers(urls)
	if err != nil {
		return nil, err
	}
	options := nats.GetDefaultOptions()
	for _, option := range append(login.options(), resilience(log)...) {
		if err := option(&options); err != nil {
			return nil, fmt.Errorf("cannot use the NATS credentials or certificates: %w", err)
		}
	}
	hosts := make([]string, len(servers))
	for i, server := range servers {
		options.Servers, hosts[i] = append(options.Servers, server.String()), server.Host
	}
	nc, err := options.Connect()
	if err != nil {
		return nil, explain(err, strings.Join(hosts, ", "))
	}
	return nc, nil
}

// Check says why the settings for [Connect] cannot be used, if they cannot.
func Check(urls string, login Login) error {
	_, err := parseServers(urls)
	return cmp.Or(err, login.check())
}

// parseServers reads the URLs itself, since the client's errors would quote them
// with their passwords.
func parseServers(urls string) ([]*url.URL, error) {
	var servers []*url.URL
	for i, text := range strings.Split(urls, ",") {
		if text = strings.TrimSpace(text); !strings.Contains(text, "://") {
			text = "nats://" + text
		}
		u, err := url.Parse(text)
		// A / ? # or comma in a password would make its first part pass for the host.
		if err != nil || u.Hostname() == "" || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
			return nil, fmt.Errorf("NATS URL %d is malformed: want nats://host:port, with any punctuation in a password percent-encoded", i+1)
		}
		switch u.Scheme {
		case "nats", "tls", "ws", "wss":
		default:
			return nil, fmt.Errorf("NATS URL %d must start with nats://, tls://, ws:// or wss://", i+1)
		}
		if i > 0 && u.User != nil && servers[i-1].User == nil {
			return nil, fmt.Errorf("NATS URL %d has a login and the one before has none: give each a login, and write a comma in a password as %%2C", i+1)
		}
		servers = append(servers, u)
	}
	return servers, nil
}

func (l Login) options() []nats.Option {
	options := []nats.Option{nats.UserInfo(l.User, l.Password), nats.Token(l.Token)}
	if l.Creds != "" {
		options = append(options, nats.UserCredentials(l.Creds))
	}
	if l.NKey != "" {
		options = append(options, func(o *nats.Options) error {
			option, err := nats.NkeyOptionFromSeed(l.NKey)
			if err != nil {
				return err
			}
			return option(o)
		})
	}
	if l.CA != "" {
		options = append(options, nats.RootCAs(l.CA))
	}
	if l.Cert != "" {
		options = append(options, nats.ClientCert(l.Cert, l.Key))
	}
	return options
}

func resilience(log *slog.Logger) []nats.Option {
	return []nats.Option{
		nats.Name("topoc"),
		nats.Timeout(dialTimeout),
		nats.MaxReconnects(-1),
		nats.IgnoreAuthErrorAbort(), // or else a second refused login would end the reconnects
		nats.ReconnectWait(reconnectWait),
		nats.ReconnectBufSize(-1), // what could not be sent at once is of no use later
		nats.PingInterval(pingInterval),
		nats.NoCallbacksAfterClientClose(),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			log.Warn("the connection to NATS is lost; reconnecting", "error", cmp.Or(err, nats.ErrDisconnected))
		}),
		nats.ReconnectHandler(func(nc *nats.Conn) {
			log.Info("connected to NATS again", "server", nc.ConnectedAddr())
		}),
		LogErrors(log),
	}
}

// LogErrors sends a connection's asynchronous errors to log, and not to standard error.
func LogErrors(log *slog.Logger) nats.Option {
	var last string
	var loggedAt time.Time
	// The client calls its handlers one at a time, and this one for each refused reconnect.
	return nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
		if err.Error() != last || time.Since(loggedAt) > repeatAfter {
			last, loggedAt = err.Error(), time.Now()
			log.Warn("NATS reports an error", "error", err)
		}
	})
}

func explain(err error, hosts string) error {
	var certificate *tls.CertificateVerificationError
	text := strings.ToLower(err.Error()) // the client passes on a server's refusals as text
	switch {
	case strings.Contains(text, "authorization") || strings.Contains(text, "authentication") || errors.Is(err, nats.ErrNkeysNotSupported):
		return fmt.Errorf("the NATS server at %s refused the login: %w", hosts, err)
	case errors.As(err, &certificate):
		return fmt.Errorf("the TLS certificate of the NATS server at %s is not trusted (see -nats-ca): %w", hosts, err)
	case strings.Contains(text, "tls") || errors.Is(err, nats.ErrSecureConnWanted):
		return fmt.Errorf("TLS with the NATS server at %s failed: %w", hosts, err)
	}
	return fmt.Errorf("cannot reach the NATS server at %s: %w", hosts, err)
}
