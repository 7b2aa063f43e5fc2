package kafkatest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topoc-dev/topoc/internal/testservers"
)

// QuickStart has the options of a JVM that is to start soon rather than run fast.
var QuickStart = []string{"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"}

// settings take the ports for clients, for SASL and for the controller, then the users and
// their password. Timeouts, retention and compaction are checked often, so that tests need not wait.
const settings = `process.roles=broker,controller
node.id=1
listeners=PLAINTEXT://%[1]s,SASL_PLAINTEXT://%[2]s,CONTROLLER://%[3]s
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT
controller.listener.names=CONTROLLER
controller.quorum.voters=1@%[3]s
log.dirs=data
sasl.enabled.mechanisms=PLAIN
listener.name.sasl_plaintext.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_%[4]s="%[6]s" user_%[5]s="%[6]s";
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
super.users=User:ANONYMOUS;User:%[4]s
auto.create.topics.enable=false
offsets.topic.num.partitions=1
offsets.topic.replication.factor=1
transaction.state.log.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.abort.timed.out.transaction.cleanup.interval.ms=500
group.initial.rebalance.delay.ms=0
log.cleaner.backoff.ms=500
log.cleaner.dedupe.buffer.size=8388608
log.segment.delete.delay.ms=1000
`

// A Server is a broker's process and folder. It is its own controller.
type Server struct {
	Addr, SASLAddr string

	jars, dir string
	jvm       []string
	process   *testservers.Process
}

// Launch formats a temporary folder, and starts a broker on it with further properties.
func Launch(jars string, jvm []string, properties ...string) (s *Server, err error) {
	var addrs [3]string
	for i := range addrs {
		port, err := testservers.FreePort()
		if err != nil {
			return nil, err
		}
		addrs[i] = testservers.Addr(port)
	}
	s = &Server{Addr: addrs[0], SASLAddr: addrs[1], jars: jars, jvm: jvm}
	if s.dir, err = os.MkdirTemp("", "kafka"); err != nil {
		return nil, err
	}
	config := fmt.Sprintf(settings, addrs[0], addrs[1], addrs[2], User, Limited, Password) + strings.Join(properties, "\n")
	if err = s.format(config); err == nil {
		err = s.start()
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(s.dir))
	}
	return s, nil
}

func java(jars string, jvm []string, args ...string) *exec.Cmd {
	return exec.Command("java", slices.Concat(jvm, []string{"-Xmx1g", "-cp", filepath.Join(jars, "*")}, args)...)
}

func (s *Server) format(config string) error {
	if err := os.WriteFile(filepath.Join(s.dir, "server.properties"), []byte(config), 0o600); err != nil {
		return err
	}
	cmd := java(s.jars, QuickStart, "kafka.tools.StorageTool", "format", "--cluster-id", "dG9wb2MtdGVzdC1rYWZrYQ", "--config", "server.properties")
	cmd.Dir = s.dir
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("formatting Kafka's storage: %w\n%s", err, output)
	}
	return nil
}

func (s *Server) start() error {
	cmd := java(s.jars, s.jvm, "kafka.Kafka", "server.properties")
	cmd.Dir = s.dir
	process, err := testservers.Start(cmd, filepath.Join(s.dir, "log"), s.probe)
	if err == nil {
		s.process = process
	}
	return err
}

// probe succeeds once groups and transactions have their coordinators. The first request for
// each makes its internal topic, and is refused meanwhile.
func (s *Server) probe(ctx context.Context) error {
	client, err := kgo.NewClient(kgo.SeedBrokers(s.Addr), kgo.RequestRetries(0), kgo.TransactionalID("probe"))
	if err != nil {
		return err
	}
	defer client.Close()
	if _, err := kadm.NewClient(client).FetchOffsets(ctx, "probe"); err != nil {
		return err
	}
	_, _, err = client.ProducerID(ctx)
	return err
}

// Close kills the broker, and removes its folder.
func (s *Server) Close() error {
	s.process.End(os.Kill)
	return os.RemoveAll(s.dir)
}
