package main

import (
	"fmt"
	"path/filepath"
	"time"

	"github.com/topoc-dev/topoc/bench/workload/reading"
)

type fileReader func(path string) (reading.Total, error)

func readJSONLinesSpeed(e *env) (table, error) {
	return readingSpeed(e, reading.JSONLines, reading.LoopJSONLines, reading.TopocJSONLines, "The loop gives each line to encoding/json.")
}

func readCSVSpeed(e *env) (table, error) {
	return readingSpeed(e, reading.CSV, reading.LoopCSV, reading.TopocCSV, "The loop uses encoding/csv with ReuseRecord, and strconv on fixed columns.")
}

func readingSpeed(e *env, format reading.Format, loop, topoc fileReader, aboutLoop string) (table, error) {
	path, n := filepath.Join(e.scratch, "orders"), sized[int64](e, 1_000_000, 1000)
	want, err := format.Write(path, n)
	if err != nil {
		return table{}, err
	}
	reader := func(name string, read fileReader) contender {
		run := func() (float64, error) {
			start := time.Now()
			got, err := read(path)
			if err == nil && got != want {
				err = fmt.Errorf("the orders add up to %+v, want %+v", got, want)
			}
			return millionsPerSecond(n, time.Since(start)), err
		}
		warmUp := func() error {
			_, err := run()
			return err
		}
		return contender{name: name, profiled: name == byTopoc, warmUp: warmUp, run: run}
	}
	return table{
		about: "source -none-> sink on one task, over a cached file of orders: two strings, a long, an integer, a double, a boolean and a time. " +
			aboutLoop + " Both fill the same struct.",
		unit:       "M records/s",
		contenders: []contender{reader(byLoop, loop), reader(byTopoc, topoc)},
		ratios:     []ratio{{byTopoc, byLoop, atLeast(1.5)}},
	}, nil
}
