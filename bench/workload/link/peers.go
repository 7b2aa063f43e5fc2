package link

import (
	"errors"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/topoc-dev/topoc/bench/workload/tally"
)

const (
	// With no limit at all NATS would drop messages, so the subscriber answers the
	// last of every run, and the publisher is at most 16 MiB ahead.
	runLength, runsAhead = 32, 8
	patience             = time.Minute
)

// Publish sends n payloads over bare NATS, once [Subscribe] is listening.
func Publish(nc *nats.Conn, subject string, n int64) (tally.Span, error) {
	for deadline := time.Now().Add(patience); ; time.Sleep(5 * time.Millisecond) {
		if _, err := nc.Request(subject, nil, patience); err == nil {
			break
		} else if !errors.Is(err, nats.ErrNoResponders) || time.Now().After(deadline) {
			return tally.Span{}, err
		}
	}
	answers, err := nc.SubscribeSync(nc.NewInbox())
	s, data := stream{n: n, span: tally.Span{Start: time.Now()}}, make([]byte, BlobSize)
	for err == nil && s.next < n {
		if s.fill(data); s.next%runLength != 0 {
			err = nc.Publish(subject, data)
		} else if err = nc.PublishRequest(subject, answers.Subject, data); err == nil && s.next >= runsAhead*runLength {
			_, err = answers.NextMsg(patience)
		}
	}
	return s.span, errors.Join(err, nc.Flush())
}

// Subscribe receives what [Publish] sends.
func Subscribe(nc *nats.Conn, subject string, n int64) (tally.Span, error) {
	sub, err := nc.SubscribeSync(subject)
	s := stream{n: n}
	for err == nil && s.next < n {
		var m *nats.Msg
		if m, err = sub.NextMsg(patience); err == nil && len(m.Data) > 0 {
			err = s.check(m.Data)
		}
		if err == nil && m.Reply != "" {
			err = m.Respond(nil)
		}
	}
	return s.span, err
}
