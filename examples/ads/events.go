package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	natsjs "github.com/nats-io/nats.go/jetstream"
)

const (
	streamName = "ADS"
	subject    = "ads.events"

	adCount    = 1000
	eventCount = 20_000
)

// campaignsByAd stands in for a database. Each campaign has ten ads.
func campaignsByAd() map[string]string {
	campaigns := map[string]string{}
	for ad := range adCount {
		campaigns[fmt.Sprint("ad-", ad)] = fmt.Sprint("campaign-", ad/10)
	}
	return campaigns
}

// makeEvents returns the same events each time: a hundred a second, up to two
// seconds out of order, and one in a hundred with a fault.
func makeEvents() []string {
	random := rand.New(rand.NewPCG(1, 2))
	start := time.Date(2024, 5, 1, 12, 0, 0, 0, time.UTC)
	events := make([]string, eventCount)
	for i := range events {
		ad := random.IntN(adCount)
		kind := []string{"view", "click", "purchase"}[random.IntN(3)]
		at := start.Add(time.Duration(10*i-random.IntN(2000)) * time.Millisecond)
		end := "}"
		switch random.IntN(500) {
		case 0:
			end = ""
		case 1:
			kind = ""
		case 2:
			ad += adCount
		case 3:
			at = at.Add(-time.Minute)
		case 4:
			at = at.AddDate(200, 0, 0)
		}
		events[i] = fmt.Sprintf(`{"ad_id":"ad-%d","event_type":%q,"event_time":%q%s`, ad, kind, at.Format(time.RFC3339Nano), end)
	}
	return events
}

func connect(url string) (natsjs.JetStream, error) {
	conn, err := nats.Connect(url, nats.MaxReconnects(-1))
	if err != nil {
		return nil, fmt.Errorf("cannot reach the server of the events: %w", err)
	}
	return natsjs.New(conn)
}

// serveEvents starts a server on loopback. Its stream is kept in dir, because a
// checkpoint fits only the stream that it was taken from.
func serveEvents(ctx context.Context, dir string) (*server.Server, error) {
	s, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, StoreDir: dir, NoSigs: true})
	if err != nil {
		return nil, err
	}
	s.Start()
	if !s.ReadyForConnections(10 * time.Second) {
		err = errors.New("the server did not start")
	} else {
		err = fill(ctx, s.ClientURL())
	}
	if err != nil {
		s.Shutdown()
		return nil, fmt.Errorf("cannot serve events from %s: %w", dir, err)
	}
	return s, nil
}

// fill publishes the events that the stream does not have yet.
func fill(ctx context.Context, url string) error {
	js, err := connect(url)
	if err != nil {
		return err
	}
	defer js.Conn().Close()
	stream, err := js.CreateStream(ctx, natsjs.StreamConfig{Name: streamName, Subjects: []string{subject}})
	if err != nil {
		return err
	}
	var acks []natsjs.PubAckFuture
	for _, event := range makeEvents()[min(stream.CachedInfo().State.LastSeq, eventCount):] {
		ack, err := js.PublishAsync(subject, []byte(event), natsjs.WithStallWait(time.Minute))
		if err != nil {
			return err
		}
		acks = append(acks, ack)
	}
	for _, ack := range acks {
		select {
		case <-ack.Ok():
		case err := <-ack.Err():
			return err
		}
	}
	return nil
}
