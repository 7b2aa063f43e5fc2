package cluster_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"flag"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"

	"github.com/topoc-dev/topoc/internal/testservers/natstest"
	"github.com/topoc-dev/topoc/runtime/cluster"
	"github.com/topoc-dev/topoc/runtime/topo"
)

const secret = "opensesame"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func fileWith(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// A setting can be given by a flag, or by the variable of the same name.
type setting struct{ name, value string }

// logins each return a server's demand, and what meets it.
var logins = map[string]func(*testing.T) (natstest.Option, []setting){
	"token": func(*testing.T) (natstest.Option, []setting) {
		return natstest.Token(secret), []setting{{"token", secret}}
	},
	"password": func(*testing.T) (natstest.Option, []setting) {
		return func(o *server.Options) { o.Username, o.Password = "ada", secret }, []setting{{"user", "ada"}, {"password", secret}}
	},
	"nkey": func(t *testing.T) (natstest.Option, []setting) {
		user := must(nkeys.CreateUser())
		return func(o *server.Options) { o.Nkeys = []*server.NkeyUser{{Nkey: must(user.PublicKey())}} },
			[]setting{{"nkey", fileWith(t, must(user.Seed()))}}
	},
	"creds": operatorLogin,
	"tls":   certificateLogin,
}

func operatorLogin(t *testing.T) (natstest.Option, []setting) {
	operator, resolver := must(nkeys.CreateOperator()), &server.MemAccResolver{}
	addAccount := func(storage int64) nkeys.KeyPair {
		key := must(nkeys.CreateAccount())
		claims := jwt.NewAccountClaims(must(key.PublicKey()))
		claims.Limits.DiskStorage = storage
		if err := resolver.Store(claims.Subject, must(claims.Encode(operator))); err != nil {
			t.Fatal(err)
		}
		return key
	}
	system, account, user := addAccount(0), addAccount(jwt.NoLimit), must(nkeys.CreateUser())
	token := must(jwt.NewUserClaims(must(user.PublicKey())).Encode(account))
	return func(o *server.Options) {
		o.TrustedKeys, o.AccountResolver, o.SystemAccount = []string{must(operator.PublicKey())}, resolver, must(system.PublicKey())
	}, []setting{{"creds", fileWith(t, must(jwt.FormatUserConfig(token, must(user.Seed()))))}}
}

// certificateLogin has one certificate serve as the authority, the server's and the client's.
func certificateLogin(t *testing.T) (natstest.Option, []setting) {
	key := ed25519.NewKeyFromSeed([]byte(rand.Text() + rand.Text())[:ed25519.SeedSize])
	template := &x509.Certificate{
		NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		IsCA: true, BasicConstraintsValid: true,
	}
	der := must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))
	authorities := x509.NewCertPool()
	authorities.AddCert(must(x509.ParseCertificate(der)))
	certFile := fileWith(t, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
	keyFile := fileWith(t, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))}))
	return func(o *server.Options) {
		o.TLSTimeout = patience.Seconds()
		o.TLSConfig = &tls.Config{
			Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}},
			ClientAuth:   tls.RequireAndVerifyClientCert, ClientCAs: authorities,
		}
	}, []setting{{"ca", certFile}, {"cert", certFile}, {"key", keyFile}}
}

func TestLogins(t *testing.T) {
	for name, login := range logins {
		t.Run(name, func(t *testing.T) {
			demand, settings := login(t)
			j := newJob(t, natstest.Server(t, demand).URL(), "-workers=2")
			if name == "tls" {
				j.start().failsWith("certificate", "not trusted", "-nats-ca")
			} else {
				j.start().failsWith("refused the login")
			}

			var flags []string
			for _, s := range settings {
				flags = append(flags, "-nats-"+s.name, s.value)
				t.Setenv("NATS_"+strings.ToUpper(s.name), s.value)
			}
			byVariables := j.start()
			j.awaitLog("1 of 2")
			for _, s := range settings {
				t.Setenv("NATS_"+strings.ToUpper(s.name), "overridden")
			}
			j.finish(byVariables, j.start(flags...))
		})
	}
}

// A doorman refuses every login while it is shut, as a server does whose source of accounts is down.
type doorman struct {
	shut    atomic.Bool
	refused atomic.Int64
}

func (d *doorman) Check(server.ClientAuthentication) bool {
	shut := d.shut.Load()
	if shut {
		d.refused.Add(1)
	}
	return !shut
}

func TestRefusedLoginsDoNotEndTheReconnects(t *testing.T) {
	var door doorman
	node := serverFor(t, func(o *server.Options) { o.CustomClientAuthentication = &door })
	j := newLapsingJob(t, node.URL(), withCheckpoints)
	options := append(parse(t, append([]string{"-job", j.name}, j.flags...)...), topo.Logger(slog.With("test", j.name)))
	worker := j.startWith(options...)
	j.awaitCheckpoint()
	j.forgetThePast()
	door.shut.Store(true)
	node.Restart()
	const refusals = 8
	j.awaitWhileRunning([]*process{worker}, func() bool { return door.refused.Load() >= refusals })
	j.start().failsWith("refused the login")
	door.shut.Store(false)
	j.finish(worker)
	if lines := logs.with(j.name, "NATS reports", "authorization violation"); len(lines) == 0 || len(lines) >= int(door.refused.Load())-1 {
		t.Errorf("want the cause in the log, but not for each of %d refusals; got %q", door.refused.Load(), lines)
	}
}

func TestSecretsAreNotShown(t *testing.T) {
	t.Setenv("NATS_TOKEN", secret)
	var help strings.Builder
	fs := flag.NewFlagSet("test", flag.ContinueOnError)
	fs.SetOutput(&help)
	cluster.Flags(fs)
	_ = fs.Parse([]string{"-nats-password", secret, "-nats", "nats://ada:" + secret + "@localhost", "-help"})
	if !strings.Contains(help.String(), "$NATS_TOKEN") || strings.Contains(help.String(), secret) {
		t.Errorf("the help is:\n%s", &help)
	}

	live, dead := natstest.Server(t, natstest.Token("another")), natstest.Server(t)
	dead.Kill()
	for _, c := range []struct{ login, addr, want string }{
		{"ada:" + secret, live.Addr(), "refused the login"},
		{"ada:" + secret, dead.Addr(), "cannot reach the NATS server at " + dead.Addr()},
		{"ada:" + secret + "%zz", live.Addr(), "malformed"},
		{"ada:" + secret + ",x", live.Addr(), "malformed"},
		{secret + "/x", live.Addr(), "malformed"},
		{secret + ",x", live.Addr(), "%2C"},
	} {
		p := newJob(t, "nats://"+c.login+"@"+c.addr).start("-nats-user=ada")
		if p.failsWith(c.want); strings.Contains(p.err.Error(), secret) {
			t.Errorf("the error shows the secret: %v", p.err)
		}
	}
	if lines := logs.with(secret); len(lines) > 0 {
		t.Errorf("the log shows the secret: %s", lines)
	}
}

func TestJetStreamSwitchedOff(t *testing.T) {
	newJob(t, serverFor(t, natstest.WithoutJetStream()).URL()).start().failsWith("JetStream is switched off")
}

func TestMissingPermissions(t *testing.T) {
	t.Parallel()
	deny := func(subject string) *server.SubjectPermission {
		return &server.SubjectPermission{Deny: []string{subject}}
	}
	for name, c := range map[string]struct {
		permissions server.Permissions
		subject     string
	}{
		"api":     {server.Permissions{Publish: deny("$JS.API.>")}, "$JS.API.INFO"},
		"answers": {server.Permissions{Subscribe: deny("_INBOX.>")}, "_INBOX."},
		"leases":  {server.Permissions{Publish: deny("$KV.topoc-leases-denied.>")}, "$KV.topoc-leases-denied.slot"},
		"tuples":  {server.Permissions{Publish: deny("topoc.>")}, "topoc.denied."},
	} {
		t.Run(name, func(t *testing.T) {
			node := serverFor(t, func(o *server.Options) {
				o.Users = []*server.User{{Username: "ada", Password: secret, Permissions: &c.permissions}}
			})
			j := newJob(t, "nats://ada:"+secret+"@"+node.Addr(), "-workers=2", "-job=denied", withCheckpoints)
			// The first to notice may end the epoch before the other is denied anything.
			workers := j.startAll(2)
			select {
			case <-workers[0].done:
			case <-workers[1].done:
				workers = workers[1:]
			case <-time.After(patience):
			}
			workers[0].failsWith("lacks a permission", c.subject)
		})
	}
}
