// Accesslog adds up the requests of each client in web server logs, which may
// be gzipped. It reads the stock formats of Apache (common, combined, combinedio
// and vhost_combined) and of nginx (combined and main). The client is the peer
// that connected, whatever X-Forwarded-For says.
//
//	accesslog [-checkpoint-dir DIR] [-totals FILE] [-rejects FILE] [LOG...]
//
// With -checkpoint-dir it can be killed at any moment: the same command goes on
// from the last checkpoint, and counts each line once.
package main

//go:generate go tool topoc generate

import (
	"context"
	"flag"
	"strings"

	"github.com/topoc-dev/topoc/runtime/connect/file"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func main() {
	var a app
	flag.StringVar(&a.totals, "totals", "totals.jsonl", "the `file` for each client's totals")
	flag.StringVar(&a.rejects, "rejects", "rejects.jsonl", "the `file` for lines that cannot be parsed")
	topo.Main(NewAccesslog(&a))
}

type app struct{ totals, rejects string }

func (*app) NewLines(t *LinesTask) (topo.Spout, error) {
	emit := func(line string) {
		if strings.TrimSpace(line) != "" {
			t.Out.Line.Emit(Line{Text: line})
		}
	}
	// Clients send any bytes they like, and such a request still counts.
	return file.Lines(t.Task, flag.Args(), emit, file.OnBadRecord(func(bad file.BadRecord) error {
		emit(strings.ToValidUTF8(bad.Text, "\ufffd"))
		return nil
	}))
}

func (*app) NewParse(t *ParseTask) (ParseBolt, error) {
	return ParseFunc(func(_ context.Context, l Line) error {
		r, err := parseRequest(l.Text)
		if err != nil {
			return err // the line goes to rejects
		}
		t.Out.Request.Emit(r)
		return nil
	}), nil
}

func (*app) NewSum(t *SumTask) (SumBolt, error) {
	t.OnDrain(func(context.Context) error {
		for client, total := range t.State.Total.All() {
			total.Client = client
			t.Out.Total.Emit(*total)
		}
		return nil
	})
	return SumFunc(func(_ context.Context, r Request) error {
		total := t.State.Total.Current()
		total.Requests++
		total.Bytes += r.Bytes
		if r.Status >= 400 {
			total.Errors++
		}
		if r.Time.After(total.LastSeen) {
			total.LastSeen = r.Time
		}
		return nil
	}), nil
}

func (a *app) NewTotals(t *TotalsTask) (TotalsBolt, error) {
	sink, err := file.NewJSONLinesSink[Total](t.Task, a.totals, file.Overwrite())
	if err != nil {
		return nil, err
	}
	return TotalsFunc(sink.Write), nil
}

func (a *app) NewRejects(t *RejectsTask) (RejectsBolt, error) {
	sink, err := file.NewJSONLinesSink[topo.Failed[Line]](t.Task, a.rejects, file.Overwrite())
	if err != nil {
		return nil, err
	}
	return RejectsFunc(sink.Write), nil
}
