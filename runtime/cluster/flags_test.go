package cluster_test

import (
	"flag"
	"io"
	"os/exec"
	"strings"
	"testing"

	"github.com/topoc-dev/topoc/internal/testservers/natstest"
	"github.com/topoc-dev/topoc/runtime/cluster"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func TestWithoutFlagsTheTopologyRunsAlone(t *testing.T) {
	server := natstest.Server(t)
	t.Setenv("NATS_URL", server.URL())
	j := newJob(t, "")
	j.finish(j.startWith(parse(t)...))
	if stats, err := server.Running().Varz(nil); err != nil || stats.TotalConnections != 0 {
		t.Errorf("it connected to NATS (error %v)", err)
	}

	j = newJob(t, "")
	j.finish(j.startWith(parse(t, "-workers=2")...), j.startWith(parse(t, "-workers=2")...))
}

func TestUnusableOptions(t *testing.T) {
	server := serverFor(t)
	nats := "-nats=" + server.URL()
	for want, options := range map[string][]topo.Option{
		"-workers 2 needs a NATS server": parse(t, "-workers=2"),
		"SimulateWorkers":                append(parse(t, nats), topo.SimulateWorkers(2)),
		"from 1 to 5":                    parse(t, nats, "-nats-replicas=6"),
		"too few servers":                parse(t, nats, "-nats-replicas=3"),
		`in the domain "nowhere"`:        parse(t, nats, "-nats-domain=nowhere"),
		"cannot be a JetStream domain":   parse(t, nats, "-nats-domain=a.b"),
		"needs a user":                   parse(t, nats, "-nats-password=x"),
		"go together":                    parse(t, nats, "-nats-cert=x"),
		"-nats-creds or -nats-nkey":      parse(t, nats, "-nats-creds=x", "-nats-nkey=y"),
		"missing.creds":                  parse(t, nats, "-nats-creds=missing.creds"),
		"missing.nk":                     parse(t, nats, "-nats-nkey=missing.nk"),
		"missing.pem":                    parse(t, nats, "-nats-ca=missing.pem"),
		"must start with nats://":        parse(t, "-nats=http://"+server.Addr()),
		"connection is nil":              {cluster.Connection(nil, cluster.Job{Workers: 1})},
		"number of workers is 0":         {cluster.Connection(server.Connect(), cluster.Job{})},
	} {
		newJob(t, "").startWith(options...).failsWith(want)
	}
}

func TestBadFlagValues(t *testing.T) {
	for _, arg := range []string{"-workers=0", "-workers=-1", "-workers=two", "-nats=", "-nats-replicas=0"} {
		fs := flag.NewFlagSet("test", flag.ContinueOnError)
		fs.SetOutput(io.Discard)
		cluster.Flags(fs)
		if err := fs.Parse([]string{arg}); err == nil || !strings.Contains(err.Error(), "want a") {
			t.Errorf("%s: got the error %v", arg, err)
		}
	}
}

func TestAProgramKeepsItsOwnFlags(t *testing.T) {
	fs := flag.NewFlagSet("test", flag.ContinueOnError)
	own := fs.Int("workers", 0, "the program's")
	option := cluster.Flags(fs)
	if err := fs.Parse([]string{"-workers=8"}); err != nil || *own != 8 {
		t.Fatalf("the program's flag is %d (error %v)", *own, err)
	}
	j := newJob(t, "")
	j.finish(j.startWith(option))
}

func TestWhatEachPackageLinks(t *testing.T) {
	t.Parallel()
	imports := func(packages ...string) string {
		out, err := exec.CommandContext(t.Context(), "go", append([]string{"list", "-deps"}, packages...)...).CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		return string(out)
	}
	if strings.Contains(imports("../topo", "../topoimpl", "../connect/file"), "nats-io") {
		t.Error("the core runtime links NATS")
	}
	if linked := imports("."); !strings.Contains(linked, "nats-io/nats.go") || strings.Contains(linked, "nats-server") {
		t.Error("package cluster should link the client and not the server")
	}
}
