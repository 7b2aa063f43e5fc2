//go:build unix

package fault

import (
	"runtime"
	"runtime/debug"
	"slices"
)

// memoryLimitMiB is far below what a flood would pile up without backpressure.
const memoryLimitMiB = 200

func (j *job) checkMemory() {
	j.T.Helper()
	if runtime.GOOS != "linux" {
		return
	}
	limit, peak := memoryLimitMiB, 0
	if build, ok := debug.ReadBuildInfo(); ok && slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		limit *= 5
	}
	for _, w := range j.workers {
		peak = max(peak, w.peakKiB>>10)
	}
	j.T.Logf("the largest worker peaked at %d MiB", peak)
	if peak == 0 || peak > limit {
		j.T.Errorf("want a peak between 1 and %d MiB", limit)
	}
}
