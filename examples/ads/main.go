// Ads counts the views of advertising campaigns in windows of ten seconds, in
// the shape of the Yahoo streaming benchmark.
//
//	ads [-dir DIR] [-workers 3] [-checkpoint-dir DIR] [-http 8080 -pause 5ms]
//
// It reads JSON events from the JetStream stream ADS. Unless -events names a
// server, it embeds one and fills it with made-up events. A window's count goes
// to counts.jsonl once, when it is complete. An event that is malformed, names
// an unknown ad, comes too late or is dated in the future goes to rejects.jsonl,
// with the reason.
//
// With -checkpoint-dir any of its processes can be killed at any moment: the
// job, or the same command again, goes on and writes each row once.
package main

//go:generate go tool topoc generate

import (
	"context"
	"flag"
	"log"
	"os"
	"path/filepath"
	"time"

	natsjs "github.com/nats-io/nats.go/jetstream"

	"github.com/topoc-dev/topoc/runtime/cluster/local"
	"github.com/topoc-dev/topoc/runtime/connect/file"
	"github.com/topoc-dev/topoc/runtime/connect/jetstream"
	"github.com/topoc-dev/topoc/runtime/dashboard"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// eventsVariable passes the embedded server on to the workers, which run main too.
const eventsVariable = "ADS_EVENTS"

func main() {
	a := &app{campaigns: campaignsByAd()}
	url := flag.String("events", os.Getenv(eventsVariable), "the `URL` of a NATS server with the stream ADS")
	flag.StringVar(&a.dir, "dir", "ads.out", "the `folder` for the results and the embedded server, for one run at a time")
	flag.BoolVar(&a.follow, "follow", false, "wait for more events at the end of the stream")
	flag.DurationVar(&a.pause, "pause", 0, "wait this long after each event, to watch the run")
	options := []topo.Option{topo.Flags(flag.CommandLine), local.Flags(flag.CommandLine), dashboard.Flags(flag.CommandLine)}
	flag.Parse()

	if *url == "" {
		if joinsCluster() {
			log.Fatal("with -nats or $NATS_URL, set -events, so that all workers read one stream")
		}
		server, err := serveEvents(context.Background(), filepath.Join(a.dir, "events"))
		check(err)
		*url = server.ClientURL()
		check(os.Setenv(eventsVariable, *url))
	}
	var err error
	a.js, err = connect(*url)
	check(err)
	topo.Main(NewAds(a), options...)
}

// joinsCluster reports whether the other workers are started elsewhere.
func joinsCluster() (joins bool) {
	flag.Visit(func(f *flag.Flag) {
		joins = joins || f.Name == "nats" || f.Name == "workers" && os.Getenv("NATS_URL") != ""
	})
	return joins
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

type app struct {
	js        natsjs.JetStream
	campaigns map[string]string // by ad
	dir       string
	follow    bool
	pause     time.Duration
}

func (a *app) NewEvents(t *EventsTask) (topo.Spout, error) {
	var options []jetstream.Option
	if !a.follow {
		options = append(options, jetstream.UntilEnd())
	}
	return jetstream.Messages(t.Task, a.js, streamName, func(m jetstream.Message) error {
		t.Out.Message.Emit(Message{Sequence: m.Sequence, Text: string(m.Data)})
		time.Sleep(a.pause)
		return nil
	}, options...)
}

func (a *app) NewReport(t *ReportTask) (ReportBolt, error) {
	sink, err := file.NewJSONLinesSink[Count](t.Task, filepath.Join(a.dir, "counts.jsonl"), file.Overwrite())
	return ReportFunc(sink.Write), err
}

func (a *app) NewRejects(t *RejectsTask) (RejectsBolt, error) {
	sink, err := file.NewJSONLinesSink[topo.Failed[Message]](t.Task, filepath.Join(a.dir, "rejects.jsonl"), file.Overwrite())
	return rejects{sink}, err
}

type rejects struct {
	sink *file.Sink[topo.Failed[Message]]
}

func (r rejects) OnFailedMessage(ctx context.Context, f topo.Failed[Message]) error {
	return r.sink.Write(ctx, f)
}

func (r rejects) OnFailedEvent(ctx context.Context, f topo.Failed[Event]) error {
	return r.sink.Write(ctx, topo.Failed[Message]{Tuple: f.Tuple.Message, Err: f.Err, Attempts: f.Attempts})
}

func (r rejects) OnLateEvent(ctx context.Context, l topo.Late[Event]) error {
	reason := "the event is late"
	if l.Tuple.Time.After(l.Watermark) {
		reason = "the event is from the future"
	}
	return r.sink.Write(ctx, topo.Failed[Message]{Tuple: l.Tuple.Message, Err: reason})
}
