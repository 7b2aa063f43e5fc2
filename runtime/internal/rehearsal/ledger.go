package rehearsal

import (
	"fmt"
	"slices"
	"strings"
)

// listedRecords is the most records that a fault names.
const listedRecords = 10

// A ledger makes records, and knows their numbers.
type ledger[T comparable] struct {
	newRecord func(n int) T
	records   []T // by number
	numbers   map[T]int
}

func newLedger[T comparable](newRecord func(int) T) *ledger[T] {
	return &ledger[T]{newRecord: newRecord, numbers: map[T]int{}}
}

// add makes a record, and returns its number.
func (l *ledger[T]) add() (int, error) {
	n := len(l.records)
	record := l.newRecord(n)
	if earlier, ok := l.numbers[record]; ok {
		return 0, fmt.Errorf("the records must differ, and Record gives %s for both %d and %d", show(record), earlier, n)
	}
	l.records, l.numbers[record] = append(l.records, record), n
	return n, nil
}

// identify returns the numbers of records that have come through a connector.
func (l *ledger[T]) identify(records []T) ([]int, error) {
	numbers := make([]int, len(records))
	for i, record := range records {
		var ok bool
		if numbers[i], ok = l.numbers[record]; !ok {
			return nil, fmt.Errorf("a record has arrived that was never sent: %s", show(record))
		}
	}
	return numbers, nil
}

func (l *ledger[T]) all() []int {
	numbers := make([]int, len(l.records))
	for n := range numbers {
		numbers[n] = n
	}
	return numbers
}

// fault names the records to which something has happened. It is nil if there are none.
func (l *ledger[T]) fault(what string, numbers []int) error {
	if len(numbers) == 0 {
		return nil
	}
	numbers = slices.Compact(slices.Sorted(slices.Values(numbers)))
	var names []string
	for _, n := range numbers[:min(len(numbers), listedRecords)] {
		names = append(names, show(l.records[n]))
	}
	if more := len(numbers) - len(names); more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	return fmt.Errorf("%s: %s", what, strings.Join(names, ", "))
}

// show cuts a long record short.
func show[T comparable](record T) string { return fmt.Sprintf("%.60s", fmt.Sprintf("%+v", record)) }

// without returns those of the numbers that are not among the others.
func without(numbers, others []int) []int {
	return slices.DeleteFunc(slices.Clone(numbers), func(n int) bool { return slices.Contains(others, n) })
}

func repeats(numbers []int) (repeated []int) {
	for i, n := range numbers {
		if slices.Contains(numbers[:i], n) {
			repeated = append(repeated, n)
		}
	}
	return repeated
}
