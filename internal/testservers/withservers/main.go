// Withservers starts the Kafka broker and the PostgreSQL server that tests and benchmarks
// share, runs a command with their addresses in its environment, and removes them.
// .ci/with-servers installs them first.
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/topoc-dev/topoc/internal/testservers"
	"github.com/topoc-dev/topoc/internal/testservers/kafkatest"
	"github.com/topoc-dev/topoc/internal/testservers/postgrestest"
)

func main() {
	log.SetFlags(0)
	optimize := flag.Bool("optimize", false, "let the broker's JVM optimize fully, as a benchmark needs")
	flag.Parse()
	if flag.NArg() == 0 {
		log.Fatal("usage: with-servers [-optimize] COMMAND [ARG...]")
	}
	jvm := kafkatest.QuickStart
	if *optimize {
		jvm = nil
	}
	if err := run(jvm, flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func run(jvm, command []string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	database, err := postgrestest.Launch(os.Getenv(postgrestest.BinVar))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, database.Close()) }()
	broker, err := kafkatest.Launch(os.Getenv(kafkatest.JarsVar), jvm)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, broker.Close()) }()

	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Env = append(os.Environ(), testservers.RequireVar+"=1", postgrestest.URLVar+"="+database.URL,
		kafkatest.AddrVar+"="+broker.Addr, kafkatest.SASLAddrVar+"="+broker.SASLAddr)
	return cmd.Run()
}
