package main

import "github.com/topoc-dev/topoc/bench/workload/codec"

func codecSpeed(e *env) (table, error) {
	return table{
		about: "Encoding and decoding a 12-byte string, a long, an integer, a double, a boolean, 32 bytes and a short. " +
			"Buffers are reused, and each decoded value owns its data. msgp is in tuple mode.",
		unit: "M round trips/s",
		contenders: []contender{
			e.speed(byTopoc, 1, timed(codec.Topoc)),
			e.speed("msgp", 1, timed(codec.Msgp)),
			e.speed("protobuf", 1, timed(codec.Protobuf)),
			e.speed("gob", 1, timed(codec.Gob)),
		},
		ratios: []ratio{{byTopoc, "msgp", atLeast(1.3)}, {over: byTopoc, under: "protobuf"}, {over: byTopoc, under: "gob"}},
	}, nil
}
