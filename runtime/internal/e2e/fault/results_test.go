//go:build unix

package fault

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
)

// memoryLimitMiB is far below what a flood would pile up without backpressure.
const memoryLimitMiB = 200

func (j *job) checkMemory() {
	j.t.Helper()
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
	j.t.Logf("the largest worker peaked at %d MiB", peak)
	if peak == 0 || peak > limit {
		j.t.Errorf("want a peak between 1 and %d MiB", limit)
	}
}

func (j *job) checkPublished() {
	j.t.Helper()
	text := j.read(receiptsFile)
	if !strings.HasPrefix(text, j.published) {
		j.t.Fatal("receipts that had appeared are gone")
	}
	j.published = text
}

// checkResults works out in one loop what the parcels that intake has counted must give.
func (j *job) checkResults() {
	j.t.Helper()
	got, want := map[string]int64{}, map[string]int64{}
	for _, total := range readRows[Total](j, totalsFile) {
		if _, twice := got[total.Name]; twice {
			j.t.Errorf("the total of %s is there twice", total.Name)
		}
		got[total.Name] = total.Value
	}
	fees := map[int64]int64{}
	for task := range intakeTasks {
		want[intakeName(task)] = j.pausedAt[task]
		for position := range j.pausedAt[task] {
			id := parcelID(task, position)
			fees[id] = weightFee(id) + stampFee + routeFee(id)
			want[districtOf(id)] += fees[id]
			want["stamped"]++
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		j.t.Errorf("the totals differ (-want +got):\n%s", diff)
	}
	for _, r := range readRows[Receipt](j, receiptsFile) {
		if fee, due := fees[r.ID]; !due || fee != r.Fee {
			j.t.Fatalf("the receipt %+v is wrong, or there twice", r)
		}
		delete(fees, r.ID)
	}
	if len(fees) > 0 {
		j.t.Errorf("%d of %d receipts are missing", len(fees), want["stamped"])
	}
}

func readRows[T any](j *job, name string) (rows []T) {
	for line := range strings.Lines(j.read(name)) {
		var row T
		j.must(json.Unmarshal([]byte(line), &row))
		rows = append(rows, row)
	}
	return rows
}

// read returns the text of a file, which may not be there yet.
func (j *job) read(name string) string {
	data, err := os.ReadFile(filepath.Join(j.dir, name))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		j.t.Error(err)
	}
	return string(data)
}
