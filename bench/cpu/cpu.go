// Package cpu reads how much processor time this process has used.
package cpu

import "time"

// A Benchmark is a *testing.B.
type Benchmark interface {
	Loop() bool
	Fatal(args ...any)
	ReportMetric(n float64, unit string)
}

// Report runs work in b's loop, and reports the speed and the cost of the events that it handles.
// The cost is summed over the cores, and suffers less from a busy machine.
func Report(b Benchmark, eventsPerRun int64, work func() error) {
	var events float64
	before, _ := Time() // if this fails, so does the next
	start := time.Now()
	for b.Loop() {
		if err := work(); err != nil {
			b.Fatal(err)
		}
		events += float64(eventsPerRun)
	}
	b.ReportMetric(events/1e6/time.Since(start).Seconds(), "Mevents/s")
	if after, err := Time(); err == nil {
		b.ReportMetric(float64(after-before)/events, "cpu-ns/event")
	}
}
