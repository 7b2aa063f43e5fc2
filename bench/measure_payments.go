package main

import "github.com/topoc-dev/topoc/bench/workload/payments"

func paymentsSpeed(e *env) (table, error) {
	const rich, plain = "a UUID and a decimal", "three longs"
	contenders := []contender{e.speed(plain, 1, summing(payments.Plain)), e.speed(rich, 1, summing(payments.Rich))}
	for i := range contenders {
		contenders[i].profiled = true
	}
	return table{
		about:      "The pipe with a long, a uuid.UUID and a decimal.Decimal that is declared immutable (40 bytes), and with three longs (24 bytes).",
		unit:       "M tuples/s",
		contenders: contenders,
		ratios:     []ratio{{rich, plain, atLeast(0.6).thenAimFor(0.9)}},
	}, nil
}
