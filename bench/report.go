package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
)

// A goal is the figure to reach. The zero value is no goal.
type goal struct {
	text  string
	metBy func(float64) bool
}

func atLeast(limit float64) goal {
	return goal{fmt.Sprint("at least ", limit), func(x float64) bool { return x >= limit }}
}

func atMost(limit float64) goal {
	return goal{fmt.Sprint("at most ", limit), func(x float64) bool { return x <= limit }}
}

// meaning names the goal that a limit stands for, with its allowance for noise.
func (g goal) meaning(words string) goal {
	g.text = fmt.Sprintf("%s (%s)", words, g.text)
	return g
}

// thenAimFor names a further figure, which has no bearing on whether the goal is met.
func (g goal) thenAimFor(aim float64) goal {
	g.text = fmt.Sprintf("%s, then %v", g.text, aim)
	return g
}

func (t table) print(w io.Writer, name string, results map[string]*result) error {
	fmt.Fprintf(w, "\n## %s\n\n%s\n", name, t.about)
	printHeader(w, "Contender", "Median, "+t.unit)
	for _, c := range t.contenders {
		if r := results[c.name]; r.skipped != "" {
			fmt.Fprintf(w, "| %s | skipped: %s | | %s | |\n", c.name, r.skipped, c.reach.text)
		} else {
			printRow(w, c.name, r.figures, c.reach)
		}
	}
	if len(t.ratios) > 0 {
		printHeader(w, "Ratio", "Median")
	}
	for _, r := range t.ratios {
		label, over, under := r.over+" / "+r.under, results[r.over], results[r.under]
		switch {
		case over == nil || under == nil:
			return fmt.Errorf("the ratio %s names an unknown contender", label)
		case over.skipped != "" || under.skipped != "":
			fmt.Fprintf(w, "| %s | skipped | | %s | |\n", label, r.reach.text)
		default:
			quotients := slices.Clone(over.figures)
			for i := range quotients {
				quotients[i] /= under.figures[i]
			}
			printRow(w, label, quotients, r.reach)
		}
	}
	return nil
}

func printHeader(w io.Writer, subject, figure string) {
	fmt.Fprintf(w, "\n| %s | %s | Range | Reach | Met |\n|---|--:|--:|---|---|\n", subject, figure)
}

func printRow(w io.Writer, label string, figures []float64, reach goal) {
	sorted, n := slices.Sorted(slices.Values(figures)), len(figures)
	median, met := (sorted[(n-1)/2]+sorted[n/2])/2, ""
	if reach.metBy != nil {
		met = "**no**"
		if reach.metBy(median) {
			met = "yes"
		}
	}
	fmt.Fprintf(w, "| %s | %s | %s-%s | %s | %s |\n", label, rounded(median), rounded(sorted[0]), rounded(sorted[n-1]), reach.text, met)
}

// rounded gives three significant digits, and never an exponent.
func rounded(x float64) string {
	if x == 0 {
		return "0"
	}
	return strconv.FormatFloat(x, 'f', max(0, 2-int(math.Floor(math.Log10(x)))), 64)
}
