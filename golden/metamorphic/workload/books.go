package workload

import "fmt"

// books are what bolts have counted.
type books struct {
	tallies Tallies
	// balances have what went into a state less what came out, so each ends as 0.
	balances Tallies
}

func newBooks() books { return books{Tallies{}, Tallies{}} }

// audit returns the tallies of a job that has finished.
func audit(l *Ledger[books]) (Tallies, error) {
	published, err := l.Published()
	if err != nil {
		return nil, err
	}
	total := newBooks()
	for _, b := range published {
		total.tallies.merge(b.tallies)
		total.balances.merge(b.balances)
	}
	for name, balance := range total.balances {
		if balance.Sum != 0 {
			return nil, fmt.Errorf("the %s does not hold what %d tuples put in it", name, balance.Count)
		}
	}
	return total.tallies, nil
}
