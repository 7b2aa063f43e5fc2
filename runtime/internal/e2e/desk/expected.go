package desk

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/topoc-dev/topoc/runtime/topo"
)

// These repeat desk.topo.
const (
	priceLag = 3 * time.Second
	tradeLag = 2 * time.Second
	centsTTL = 8 * time.Second
)

const (
	filesPerSource = 4
	tuplesPerFile  = 1000
	symbols        = 60
)

// input has the tuples of each file, in the order of the files' names.
type input struct {
	prices [filesPerSource][]Price
	trades [filesPerSource][]Trade
}

// newInput makes files that overlap in time, the newest named first. Times are whole
// seconds, so many are equal. Some fall short of the lag, some on it, and some past it.
func newInput(random *rand.Rand) (in input) {
	start := time.Date(2024, 5, 1, 0, 0, 0, 0, time.UTC)
	setbacks := []int{0, 0, 0, 0, 0, 0, 1, 1, 2, 3, 4}
	for f := range filesPerSource {
		for n := range tuplesPerFile {
			draw := func() (string, time.Time) {
				second := (filesPerSource-f)*100 + n/5 - setbacks[random.IntN(len(setbacks))]
				return fmt.Sprint("S", random.IntN(symbols)), start.Add(time.Duration(second) * time.Second)
			}
			serial := int64(1 + f*tuplesPerFile + n)
			price, trade := Price{Cents: serial}, Trade{ID: serial}
			price.Symbol, price.At = draw()
			trade.Symbol, trade.At = draw()
			in.prices[f], in.trades[f] = append(in.prices[f], price), append(in.trades[f], trade)
		}
	}
	return in
}

// judge parts the tuples of files into those on time, by time and then as read, and the late.
func judge[T any](files [filesPerSource][]T, lag time.Duration, timeOf func(T) time.Time) (onTime []T, late []topo.Late[T]) {
	for _, tuples := range files {
		newest := timeOf(tuples[0])
		for _, tuple := range tuples {
			at, watermark := timeOf(tuple), newest.Add(-lag)
			if at.Before(watermark) {
				late = append(late, topo.Late[T]{Tuple: tuple, Watermark: watermark})
				continue
			}
			if onTime = append(onTime, tuple); at.After(newest) {
				newest = at
			}
		}
	}
	slices.SortStableFunc(onTime, func(a, b T) int { return timeOf(a).Compare(timeOf(b)) })
	return onTime, late
}

// expected works the output out from the definitions, with all the input at hand.
func (in input) expected() (rows []Row, late []topo.Late[Trade]) {
	prices, _ := judge(in.prices, priceLag, func(p Price) time.Time { return p.At })
	trades, late := judge(in.trades, tradeLag, func(t Trade) time.Time { return t.At })

	due := map[string]time.Time{}
	for _, p := range prices {
		if at, ok := due[p.Symbol]; ok && at.Before(p.At) {
			rows = append(rows, Row{Symbol: p.Symbol, At: at})
		}
		due[p.Symbol] = p.At.Add(quietAfter)
	}
	for symbol, at := range due {
		rows = append(rows, Row{Symbol: symbol, At: at})
	}

	cents, used := map[string]int64{}, map[string]time.Time{}
	for _, t := range trades {
		for ; len(prices) > 0 && !prices[0].At.After(t.At); prices = prices[1:] {
			cents[prices[0].Symbol], used[prices[0].Symbol] = prices[0].Cents, prices[0].At
		}
		if t.At.Sub(used[t.Symbol]) > centsTTL {
			delete(cents, t.Symbol)
		}
		used[t.Symbol] = t.At
		rows = append(rows, Row{Symbol: t.Symbol, ID: t.ID, Cents: cents[t.Symbol], At: t.At})
	}
	slices.SortFunc(rows, func(a, b Row) int {
		return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.Symbol, b.Symbol), cmp.Compare(a.ID, b.ID))
	})
	return rows, late
}
