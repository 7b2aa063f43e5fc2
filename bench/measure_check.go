package main

import (
	"fmt"
	"strings"
)

func checkKeyedTime(e *env) (table, error) {
	return checkTime(e, "`topoc check` on one stream with many keyed subscribers.", func(i int) string {
		return fmt.Sprintf("bolt b%d { in S from b0 by fields(key) }\n", i)
	})
}

func checkChainTime(e *env) (table, error) {
	return checkTime(e, "`topoc check` on a chain of bolts.", func(i int) string {
		return fmt.Sprintf("bolt b%d { in S from b%d by shuffle; out S }\n", i, i-1)
	})
}

// checkTime times topologies of the spout b0, and of bolts numbered from 1.
func checkTime(e *env, about string, bolt func(i int) string) (table, error) {
	topoc, err := buildTopoc()
	if err != nil {
		return table{}, err
	}
	t := table{about: about + " The times include the start of the process.", unit: "ms", slow: true}
	for i, n := range sized(e, []int{100, 1000, 10_000}, []int{2, 20, 200}) {
		var b strings.Builder
		b.WriteString("stream S { key string; number long }\nspout b0 { out S }\n")
		for j := range n {
			b.WriteString(bolt(j + 1))
		}
		sound, err := e.writeSource(b.String())
		if err != nil {
			return table{}, err
		}
		faulty, err := e.writeSource(b.String() + "bolt last { in S from b0 by fields(misspelt) }\n")
		if err != nil {
			return table{}, err
		}
		t.contenders = append(t.contenders, contender{
			name: fmt.Sprintf("%d bolts", n),
			// Silence on the sound file counts only if a fault at the very end is found.
			warmUp: func() error {
				if _, _, err := timeCommand(topoc, "check", faulty); err == nil || !strings.Contains(err.Error(), "misspelt") {
					return fmt.Errorf("the unknown field in the last of %d bolts was not reported", n+1)
				}
				return nil
			},
			run: func() (float64, error) {
				took, _, err := timeCommand(topoc, "check", sound)
				return took, err
			},
		})
		if i > 0 {
			t.ratios = append(t.ratios, ratio{t.contenders[i].name, t.contenders[i-1].name, linear})
		}
	}
	return t, nil
}
