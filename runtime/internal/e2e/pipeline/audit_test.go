package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"
)

// A view is what readers see of the job's outputs at one time.
type view struct {
	table, topic, files []Payment
	totals, latest      []Total
}

// An audit judges one view after another.
type audit struct {
	table, topic, files map[Payment]bool
	totals, latest      map[Total]bool
}

// check fails if a view has a row twice or one that does not follow from the input,
// or lacks one that an earlier view had.
func (a *audit) check(v view, input []Payment) error {
	payments, totals := setOf(input), setOf(totalsOf(input))
	maps.DeleteFunc(a.latest, func(t Total, _ bool) bool { return t.isReplacedIn(v.latest) })
	return errors.Join(
		checkRows("the table of payments", v.table, payments, &a.table),
		checkRows("the topic", v.topic, payments, &a.topic),
		checkRows("the files", v.files, payments, &a.files),
		checkRows("the table of totals", v.totals, totals, &a.totals),
		checkRows("the table of latest totals", v.latest, totals, &a.latest),
	)
}

func checkRows[R row[R]](output string, rows []R, valid map[R]bool, seen *map[R]bool) error {
	now := map[R]bool{}
	for _, r := range rows {
		switch r = r.inUTC(); {
		case !valid[r]:
			return fmt.Errorf("%s: wrong: %+v", output, r)
		case now[r]:
			return fmt.Errorf("%s: repeated: %+v", output, r)
		}
		now[r] = true
	}
	for r := range *seen {
		if !now[r] {
			return fmt.Errorf("%s: taken back: %+v", output, r)
		}
	}
	*seen = now
	return nil
}

// missing names results of the input that the last view lacked. The windows that are
// open at the watermark are not due yet.
func (a *audit) missing(input []Payment, watermark time.Time) error {
	due := slices.DeleteFunc(totalsOf(input), func(t Total) bool { return t.End.After(watermark) })
	latest := slices.Collect(maps.Keys(a.latest))
	dueLatest := slices.DeleteFunc(slices.Clone(due), func(t Total) bool { return t.isReplacedIn(latest) })
	return errors.Join(
		firstMissing("the table of payments", input, a.table),
		firstMissing("the topic", input, a.topic),
		firstMissing("the files", input, a.files),
		firstMissing("the table of totals", due, a.totals),
		firstMissing("the table of latest totals", dueLatest, a.latest),
	)
}

func firstMissing[R row[R]](output string, want []R, seen map[R]bool) error {
	if i := slices.IndexFunc(want, func(r R) bool { return !seen[r] }); i >= 0 {
		return fmt.Errorf("%s: missing: %+v", output, want[i])
	}
	return nil
}

func totalsOf(payments []Payment) (totals []Total) {
	sums := map[Total]Total{}
	for _, p := range payments {
		start := p.At.Truncate(time.Second)
		window := Total{Account: p.Account, Start: start, End: start.Add(time.Second)}
		sums[window] = Total{Payments: sums[window].Payments + 1, Cents: sums[window].Cents + p.Cents}
	}
	for window, sum := range sums {
		window.Payments, window.Cents = sum.Payments, sum.Cents
		totals = append(totals, window)
	}
	return totals
}

// A row in UTC can be compared with ==.
type row[R any] interface {
	comparable
	inUTC() R
}

func (p Payment) inUTC() Payment {
	p.At = p.At.UTC()
	return p
}

func (t Total) inUTC() Total {
	t.Start, t.End = t.Start.UTC(), t.End.UTC()
	return t
}

func (t Total) isReplacedIn(latest []Total) bool {
	return slices.ContainsFunc(latest, func(other Total) bool { return other.Account == t.Account && other.Start.After(t.Start) })
}

func setOf[R comparable](rows []R) map[R]bool {
	set := make(map[R]bool, len(rows))
	for _, r := range rows {
		set[r] = true
	}
	return set
}

func TestAuditFindsEachKindOfError(t *testing.T) {
	at := func(second int64) time.Time { return time.Unix(second, 0).UTC() }
	input := []Payment{{1, "a", 10, at(0)}, {2, "a", 20, at(0)}, {3, "a", 40, at(1)}}
	totals := []Total{{"a", at(0), at(1), 2, 30}, {"a", at(1), at(2), 1, 40}}
	exact := view{input, input, input, totals, totals[1:]}
	changed := func(change func(*view)) view {
		v := exact
		change(&v)
		return v
	}
	lost, older := changed(func(v *view) { v.files = input[1:] }), changed(func(v *view) { v.latest = totals[:1] })
	for want, views := range map[string][]view{
		"<nil>":                                  {{}, older, exact},
		"the files: missing":                     {lost},
		"the files: taken back":                  {exact, lost},
		"the table of latest totals: missing":    {older},
		"the table of latest totals: taken back": {exact, older},
		"the topic: repeated":                    {changed(func(v *view) { v.topic = slices.Concat(input, input[:1]) })},
		"the table of totals: wrong":             {changed(func(v *view) { v.totals = []Total{{"a", at(0), at(1), 1, 10}} })},
	} {
		var a audit
		var err error
		for _, v := range views {
			err = errors.Join(err, a.check(v, input))
		}
		if got := fmt.Sprint(cmp.Or(err, a.missing(input, at(2)))); !strings.HasPrefix(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
