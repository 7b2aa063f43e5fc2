// Connector copies the lines of the files that arrive in one folder to files in
// another, exactly once. docs/connectors.md explains its source and its sink.
//
//	connector -in FOLDER -out FOLDER [-checkpoint-dir FOLDER] [-until-caught-up]
package main

//go:generate go tool topoc generate

import (
	"flag"

	"github.com/topoc-dev/topoc/runtime/topo"
)

func main() {
	var a app
	flag.StringVar(&a.in, "in", "inbox", "the `folder` to read")
	flag.StringVar(&a.out, "out", "outbox", "the `folder` to write")
	topo.Main(NewRelay(&a))
}

type app struct{ in, out string }

func (a *app) NewInbox(t *InboxTask) (topo.Spout, error) {
	return newInbox(t.Task, t.Out.Line, a.in)
}

func (a *app) NewOutbox(t *OutboxTask) (OutboxBolt, error) {
	writer, err := newOutbox(t.Task, a.out)
	return OutboxFunc(writer.Write), err
}
