//go:build unix

package depot

import (
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"

	"github.com/topoc-dev/topoc/runtime/internal/e2e/ledger"
)

const (
	arrivalTasks = 2
	binCount     = 32_000
	quietMillis  = 40_000
	// As in depot.topo.
	ttlMillis, slideMillis, withinMillis = 50_000, 10_000, 5_000
)

// idAt returns the id of a parcel and a receipt, which is also their time in milliseconds. They are a little out of order.
func idAt(task int, position int64) int64 { return (position^31)*arrivalTasks + int64(task) }

func draw(id int64, purpose uint64, n int64) int64 {
	return int64(rand.NewPCG(uint64(id), purpose).Uint64() % uint64(n))
}

func binOf(id int64) int64      { return draw(id, 1, binCount) }
func emptiesBin(id int64) bool  { return draw(id, 2, 8) == 0 }
func receiptFor(id int64) int64 { return id - draw(id, 3, withinMillis*5/4) }

// A model works out the lines of the output with maps and loops.
type model struct {
	ids   []int64 // ascending
	lines ledger.Results
}

// expected returns the output of a job whose input ends at these positions.
func expected(positions [arrivalTasks]int64) ledger.Results {
	m := model{lines: ledger.Results{"Stream,Key,At,N"}}
	for task, end := range positions {
		for position := range end {
			m.ids = append(m.ids, idAt(task, position))
		}
	}
	slices.Sort(m.ids)
	byBin := map[int64][]int64{}
	for _, id := range m.ids {
		byBin[binOf(id)] = append(byBin[binOf(id)], id)
	}
	for bin, ids := range byBin {
		m.stock(bin, ids)
		m.traffic(bin, ids)
	}
	m.deliveries()
	return m.lines
}

func (m *model) add(stream string, key, at, n int64) {
	m.lines = append(m.lines, fmt.Sprintf("%s,%d,%d,%d", stream, key, at, n))
}

func (m *model) stock(bin int64, ids []int64) {
	var checksum, trail uint32
	audit := func(at int64) {
		trail = 31*trail + checksum
		m.add("stock", bin, at, int64(trail))
	}
	for i, id := range ids {
		checksum = crc32.ChecksumIEEE(contentOf(checksum + uint32(id)))
		audit(id)
		isQuietFor := func(millis int64) bool { return i == len(ids)-1 || ids[i+1] > id+millis }
		if !emptiesBin(id) && isQuietFor(quietMillis) {
			audit(id + quietMillis)
		}
		if emptiesBin(id) || isQuietFor(ttlMillis) {
			checksum = 0
		}
	}
}

func (m *model) traffic(bin int64, ids []int64) {
	byStart := map[int64]int64{}
	for _, id := range ids {
		start := id - id%slideMillis
		byStart[start] += id<<8 + 1
		byStart[start-slideMillis] += id<<8 + 1
	}
	for start, n := range byStart {
		m.add("traffic", bin, start, n)
	}
}

func (m *model) deliveries() {
	delivered := map[int64]bool{}
	for _, id := range m.ids {
		parcel := receiptFor(id)
		if _, exists := slices.BinarySearch(m.ids, parcel); exists && id-parcel <= withinMillis {
			delivered[parcel] = true
			m.add("delivery", binOf(parcel), parcel, id)
		}
	}
	for _, id := range m.ids {
		if !delivered[id] {
			m.add("lost", binOf(id), id, 0)
		}
	}
}
