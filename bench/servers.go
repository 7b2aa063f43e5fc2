package main

import (
	"fmt"
	"os"

	"github.com/topoc-dev/topoc/bench/workload/connectors"
	"github.com/topoc-dev/topoc/internal/testservers/kafkatest"
	"github.com/topoc-dev/topoc/internal/testservers/postgrestest"
)

func brokerAddr() (string, error)  { return serverAt(kafkatest.AddrVar, "a Kafka broker") }
func databaseURL() (string, error) { return serverAt(postgrestest.URLVar, "a PostgreSQL server") }

func serverAt(variable, what string) (string, error) {
	if address := os.Getenv(variable); address != "" {
		return address, nil
	}
	return "", skip(fmt.Sprintf("it needs %s, and %s is not set; run ../.ci/with-servers -optimize go run . instead", what, variable))
}

// The sinks.
const (
	byAtLeastOnce = "at least once"
	byExactlyOnce = "exactly once"
	byPostgres    = "PostgreSQL sink"
)

// newOutput makes a topic or a table for one of the sinks. The network is optional.
func newOutput(sink, address string, network *connectors.Network) (connectors.Output, error) {
	if sink == byPostgres {
		return connectors.NewTable(address, network)
	}
	topic, err := connectors.NewTopic(address)
	topic.ExactlyOnce, topic.Network = sink == byExactlyOnce, network
	return topic, err
}

// newTopic makes a topic that is deleted when the measure has been taken.
func (e *env) newTopic(addr string) (*connectors.Topic, error) {
	topic, err := connectors.NewTopic(addr)
	if err == nil {
		e.cleanUps = append(e.cleanUps, func() { _ = topic.Remove() })
	}
	return topic, err
}
