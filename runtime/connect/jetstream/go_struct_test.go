package jetstream_test

import (
	"context"
	"net/netip"
	"testing"

	"github.com/topoc-dev/topoc/runtime/connect/jetstream"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/till"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func TestAGoStructIsWrittenAndReadBack(t *testing.T) {
	type sale = till.Sale
	s := newSite(t)
	s.must(till.Write(t.Context(), func(t *topo.Task) (till.Sink, error) { return jetstream.NewJSONSink[sale](t, s.js, "out.json") }))
	s.must(till.Write(t.Context(), func(t *topo.Task) (till.Sink, error) {
		return jetstream.NewBinaryStructSink[sale](t, s.js, "out.binary")
	}))

	got, err := till.Read(t.Context(), func(t *till.SalesTask) (topo.Spout, error) {
		return jetstream.JSON(t.Task, t.Out.Sale, s.js, "OUT", jetstream.Subjects("out.json"), jetstream.UntilEnd())
	})
	if diff := till.Diff(till.AfterJSON(), got); diff != "" || err != nil {
		t.Errorf("JSON: %v\n%s", err, diff)
	}
	binary := func(subject string) ([]sale, error) {
		return till.Read(t.Context(), func(t *till.SalesTask) (topo.Spout, error) {
			return jetstream.BinaryStruct(t.Task, t.Out.Sale, s.js, "OUT", jetstream.Subjects(subject), jetstream.UntilEnd())
		})
	}
	got, err = binary("out.binary")
	if diff := till.Diff(till.Samples(), got); diff != "" || err != nil {
		t.Errorf("binary: %v\n%s", err, diff)
	}
	_, err = binary("out.json")
	s.refused(err, "decoding Sale")
}

func TestWhatIsNoStreamNeedsItsOwnBinaryFormat(t *testing.T) {
	s := newSite(t)
	s.must(till.Write(t.Context(), func(task *topo.Task) (till.Sink, error) {
		sink, err := jetstream.NewBinarySink[netip.Addr](task, s.js, "out.address")
		return addressSink{sink}, err
	}))
	message, err := s.stream("OUT").GetLastMsgForSubject(t.Context(), "out.address")
	if err != nil || string(message.Data) != "\x01\x02\x03\x04" {
		t.Errorf("got %+v, %v", message, err)
	}
	s.refused(till.Write(t.Context(), func(t *topo.Task) (till.Sink, error) {
		_, err := jetstream.NewBinaryStructSink[till.Line](t, s.js, "out.line")
		return nil, err
	}), "till.Line has no binary format; make it a stream")
}

type addressSink struct{ sink *jetstream.Sink[netip.Addr] }

func (a addressSink) Write(ctx context.Context, _ till.Sale) error {
	return a.sink.Write(ctx, netip.AddrFrom4([4]byte{1, 2, 3, 4}))
}
