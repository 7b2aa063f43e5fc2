package ledger

import (
	"fmt"
	"slices"
)

// Results have a line for each row of output, or for each entry of state.
type Results []string

// Expected works out in one loop what a job must leave in its files and in its
// state, if the tasks of orders end at these positions.
func Expected(positions [OrderTasks]int64) (rows, state Results) {
	var ids []int64
	for id := range int64(backlogOrders) {
		ids = append(ids, id)
	}
	var totals []Total
	for task, end := range positions {
		for position := range end {
			ids = append(ids, orderID(task, position))
		}
		totals = append(totals, Total{Name: ordersName(task), Orders: end})
		state = append(state, fmt.Sprintf("orders.position[%d]: %d", task, end))
	}

	var collected int64
	balances := map[string]Total{}
	for _, id := range ids {
		account, tax := accountOf(id), taxOn(priceOf(id))
		amount := priceOf(id) + tax + shippingOf(id)
		collected += tax
		balances[account] = Total{Name: account, Orders: balances[account].Orders + 1, Amount: balances[account].Amount + amount}
		rows = append(rows, fmt.Sprintf(`%s: {"id":%d,"account":%q,"amount":%d}`, EntriesFile, id, account, amount))
	}

	totals = append(totals, Total{Name: "tax", Orders: int64(len(ids)), Amount: collected})
	state = append(state,
		fmt.Sprint("backlog.position[0]: ", backlogOrders),
		fmt.Sprint("tax.taxed[0]: ", len(ids)),
		fmt.Sprint("tax.collected[0]: ", collected))
	for _, b := range balances {
		totals = append(totals, b)
		state = append(state, fmt.Sprintf(`accounts.balance[%q]: {"name":%[1]q,"orders":%d,"amount":%d}`, b.Name, b.Orders, b.Amount))
	}
	rows = append(rows, TotalsFile+": name,orders,amount")
	for _, t := range totals {
		rows = append(rows, fmt.Sprintf("%s: %s,%d,%d", TotalsFile, t.Name, t.Orders, t.Amount))
	}
	return rows, state
}

// Match returns an error unless r has the lines of want, as often and in any order.
func (r Results) Match(want Results) error {
	got, want := slices.Sorted(slices.Values(r)), slices.Sorted(slices.Values(want))
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			return fmt.Errorf("got %d lines, want %d; the first difference is\n%s\nin place of\n%s", len(got), len(want), got[i], want[i])
		}
	}
	if len(got) != len(want) {
		return fmt.Errorf("got %d lines, want %d", len(got), len(want))
	}
	return nil
}
