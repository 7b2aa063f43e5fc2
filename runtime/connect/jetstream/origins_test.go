package jetstream_test

import (
	"testing"

	natsjs "github.com/nats-io/nats.go/jetstream"

	"github.com/topoc-dev/topoc/runtime/connect/jetstream"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func copiesOf(origin string) map[string]natsjs.StreamConfig {
	return map[string]natsjs.StreamConfig{
		"mirror":  {Name: "COPY", Mirror: &natsjs.StreamSource{Name: origin}},
		"sourced": {Name: "COPY", Sources: []*natsjs.StreamSource{{Name: origin}}},
	}
}

func TestACopyIsReadToTheEndOfItsOrigin(t *testing.T) {
	for kind, config := range copiesOf("IN") {
		t.Run(kind, func(t *testing.T) {
			eachSite(t, func(s site) {
				const all = 10_000
				s.fill(1, all)
				s.create(config)
				s.yields(s.reading("COPY", jetstream.UntilEnd()), 0, idRange(1, all), topo.Parallelism("orders", 2))
				s.must(s.js.DeleteStream(s.Context(), "COPY"))
				s.create(config)
				s.yields(s.reading("COPY"), 0, idRange(1, all), topo.UntilCaughtUp())
			})
		})
	}
}

func TestACopyWhoseOriginIsGoneEndsWithAWarning(t *testing.T) {
	waitsOutATimeout(t)
	eachSite(t, func(s site) {
		s.create(natsjs.StreamConfig{Name: "COPY", Subjects: []string{"copy"}, Sources: []*natsjs.StreamSource{{Name: "GONE"}}})
		s.put("copy", `{"id":1,"town":""}`)
		s.holds("COPY", 1)
		if !s.log.Has("cannot reach its source") {
			s.Error("there was no warning")
		}
	})
}

func TestWhatAMirrorsOriginHadLostIsNoLoss(t *testing.T) {
	eachSite(t, func(s site) {
		s.fill(1, 8)
		for _, sequence := range []uint64{1, 2, 5} {
			s.must(s.stream("IN").DeleteMsg(s.Context(), sequence))
		}
		s.create(copiesOf("IN")["mirror"])
		s.yields(s.reading("COPY"), 5, []int64{3, 4, 6, 7, 8})
	})
}

func TestAnEmptyMirrorBeginsWithItsFirstMessage(t *testing.T) {
	for name, c := range map[string]struct {
		filter  string
		prepare func(site)
	}{
		"of a purged origin": {"", func(s site) { s.fill(1, 5); s.must(s.stream("IN").Purge(s.Context())) }},
		"of a late beginning": {"", func(s site) {
			s.must(s.js.DeleteStream(s.Context(), "IN"))
			s.configure(natsjs.StreamConfig{Name: "IN", FirstSeq: 100})
		}},
		"with a filter": {"in.a", func(s site) { s.fill(1, 5) }},
	} {
		t.Run(name, func(t *testing.T) {
			eachSite(t, func(s site) {
				c.prepare(s)
				s.create(natsjs.StreamConfig{Name: "COPY", Mirror: &natsjs.StreamSource{Name: "IN", FilterSubject: c.filter}})
				s.yields(s.reading("COPY"), 0, nil, s.checkpoints, topo.UntilCaughtUp())
				s.put("in.a", `{"id":7,"town":""}`)
				s.yields(s.reading("COPY"), 1, []int64{7}, s.checkpoints)
			})
		})
	}
}

func TestAMirrorWaitsForAnOriginThatComesLater(t *testing.T) {
	waitsOutATimeout(t)
	s := newSite(t)
	s.create(copiesOf("LATE")["mirror"])
	s.yields(s.reading("COPY"), 0, nil, s.checkpoints, topo.UntilCaughtUp())
	s.configure(natsjs.StreamConfig{Name: "LATE", FirstSeq: 100})
	s.put("late", `{"id":1,"town":""}`)
	s.yields(s.reading("COPY"), 1, []int64{1}, s.checkpoints)
}

func TestUntilCaughtUpReadsWhatIsNew(t *testing.T) {
	eachSite(t, func(s site) {
		opts := []topo.Option{s.checkpoints, topo.UntilCaughtUp(), topo.Parallelism("orders", 2)}
		s.yields(s.reading("IN"), 0, nil, opts...)
		s.fill(1, 4096) // ends with a full pull
		s.yields(s.reading("IN"), 0, idRange(1, 4096), opts...)
		s.fill(4097, 4098)
		s.must(s.stream("IN").DeleteMsg(s.Context(), 4098))
		s.fails(s.reading("IN"), "messages 4098 to 4098 were removed", opts...)
	})
}
