package natstest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

// A process is a server that runs as a program of its own. Its state is read from its monitoring port.
type process struct {
	program, config, dir string
	monitor              int

	cmd    *exec.Cmd // nil while it is killed
	exited chan struct{}
}

func (p *process) start(o *server.Options) error {
	text := p.config
	if o.Cluster.Port != 0 {
		// Given routes as a flag, 2.10 drops its own, and may settle as a cluster of two.
		text += fmt.Sprintf("server_name: %s\ncluster { name: %s, listen: \"%s:%d\", routes: [%q, %q, %q] }\n",
			o.ServerName, o.Cluster.Name, loopback, o.Cluster.Port, o.Routes[0], o.Routes[1], o.Routes[2])
	}
	config, log := filepath.Join(p.dir, "server.conf"), filepath.Join(p.dir, "server.log")
	if err := os.WriteFile(config, []byte(text), 0o600); err != nil {
		return err
	}
	args := []string{"-c", config, "-a", loopback, "-p", strconv.Itoa(o.Port), "-m", strconv.Itoa(p.monitor), "-js", "-sd", o.StoreDir}
	output, err := os.Create(log)
	if err != nil {
		return err
	}
	defer func() { _ = output.Close() }()
	cmd, exited := exec.Command(p.program, args...), make(chan struct{})
	cmd.Stdout, cmd.Stderr = output, output
	if err := cmd.Start(); err != nil {
		return err
	}
	p.cmd, p.exited = cmd, exited
	go func() { _ = cmd.Wait(); close(exited) }()

	for deadline := time.After(patience); ; {
		select {
		case <-time.After(20 * time.Millisecond):
			if p.get("/healthz?js-enabled-only=true", new(server.HealthStatus)) {
				return nil
			}
			continue
		case <-exited:
		case <-deadline:
		}
		text, _ := os.ReadFile(log)
		return fmt.Errorf("%s did not start:\n%s", p.program, text)
	}
}

// stop lets the server close its files, as the embedded one does, where the system has a signal for that.
func (p *process) stop() {
	if p.cmd == nil {
		return
	}
	if p.cmd.Process.Signal(os.Interrupt) != nil {
		_ = p.cmd.Process.Kill()
	}
	<-p.exited
	p.cmd = nil
}

func (p *process) get(path string, into any) bool {
	response, err := http.Get(fmt.Sprintf("http://%s:%d%s", loopback, p.monitor, path))
	if err != nil {
		return false
	}
	defer func() { _ = response.Body.Close() }()
	return response.StatusCode == http.StatusOK && json.NewDecoder(response.Body).Decode(into) == nil
}

func (p *process) isCurrent() bool { return p.get("/healthz", new(server.HealthStatus)) }

// leads reports whether the server leads a cluster in which it has heard from so many servers.
func (p *process) leads(name string, servers int) bool {
	var info server.JSInfo
	if !p.get("/jsz", &info) || info.Meta == nil || info.Meta.Leader != name {
		return false
	}
	return len(slices.DeleteFunc(info.Meta.Replicas, func(peer *server.PeerInfo) bool { return peer.Offline || !peer.Current }))+1 >= servers
}

func (p *process) leadsStream(name, stream string) bool {
	var info server.JSInfo
	if !p.get("/jsz?streams=true&acc="+server.DEFAULT_GLOBAL_ACCOUNT, &info) || len(info.AccountDetails) == 0 {
		return false
	}
	return slices.ContainsFunc(info.AccountDetails[0].Streams, func(s server.StreamDetail) bool {
		return s.Name == stream && s.Cluster != nil && s.Cluster.Leader == name
	})
}
