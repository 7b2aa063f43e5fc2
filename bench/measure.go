package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"strings"
	"unicode"
)

type measure struct {
	name  string
	setUp func(*env) (table, error)
}

// A table describes what one measure compares.
type table struct {
	about      string // the workload and the method
	unit       string
	slow       bool // and steady, so a third of the rounds will do
	contenders []contender
	ratios     []ratio
}

type contender struct {
	name     string
	reach    goal
	profiled bool
	warmUp   func() error            // optional
	run      func() (float64, error) // one checked figure, in the table's unit
}

// A ratio divides the figures of two contenders, given by name.
type ratio struct {
	over, under string
	reach       goal
}

// A result has a contender's figure for each round, or the reason for none.
type result struct {
	figures []float64
	skipped skip
}

// A skip is an error that says why a contender, or a whole measure, cannot run here.
type skip string

const leftOut = "This measure is left out:"

func (s skip) Error() string { return string(s) }

// An env is what one measure may use, while it is being taken.
type env struct {
	options
	scratch  string // a folder, removed afterwards
	cleanUps []func()
	taken    record
}

// A record has the results of the measures taken so far, by measure and contender.
type record map[string]map[string]*result

// sized picks the value that suits the run.
func sized[T any](e *env, full, tiny T) T {
	if e.tiny {
		return tiny
	}
	return full
}

func (m measure) take(opts options, taken record, w io.Writer) error {
	scratch, err := os.MkdirTemp("", "topoc-bench-")
	if err != nil {
		return err
	}
	e := &env{options: opts, scratch: scratch, taken: taken}
	defer func() {
		for _, cleanUp := range e.cleanUps {
			cleanUp()
		}
		_ = os.RemoveAll(scratch)
	}()
	t, err := m.setUp(e)
	if reason, ok := errors.AsType[skip](err); ok {
		fmt.Fprintf(w, "\n## %s\n\n%s %s.\n", m.name, leftOut, reason)
		return nil
	} else if err != nil {
		return err
	}
	if t.slow {
		opts.rounds = (opts.rounds + 2) / 3
		t.about += fmt.Sprintf(" Rounds: %d.", opts.rounds)
	}
	results, err := m.interleave(t.contenders, opts)
	if err != nil {
		return err
	}
	taken[m.name] = results
	return t.print(w, m.name, results)
}

// interleave gives the contenders turns, so that a drift in the machine's speed
// falls on them all. Round 0 is the warm-up.
func (m measure) interleave(contenders []contender, opts options) (map[string]*result, error) {
	results := map[string]*result{}
	for _, c := range contenders {
		results[c.name] = new(result)
	}
	for round := range opts.rounds + 1 {
		for _, c := range contenders {
			r := results[c.name]
			if r.skipped != "" {
				continue
			}
			var err error
			if round > 0 {
				var figure float64
				figure, err = m.turn(c, round, opts.profileDir)
				r.figures = append(r.figures, figure)
			} else if c.warmUp != nil {
				err = c.warmUp()
			}
			if err != nil && !errors.As(err, &r.skipped) {
				return nil, fmt.Errorf("%s: %w", c.name, err)
			}
		}
	}
	return results, nil
}

func (m measure) turn(c contender, round int, profileDir string) (figure float64, err error) {
	runtime.GC() // nobody pays for another's garbage
	if !c.profiled || profileDir == "" {
		return c.run()
	}
	if err := os.MkdirAll(profileDir, 0o777); err != nil {
		return 0, err
	}
	words := strings.FieldsFunc(c.name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	f, err := os.Create(filepath.Join(profileDir, fmt.Sprintf("%s.%s.%d.prof", m.name, strings.Join(words, "-"), round)))
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	if err := pprof.StartCPUProfile(f); err != nil {
		return 0, err
	}
	defer pprof.StopCPUProfile()
	return c.run()
}
