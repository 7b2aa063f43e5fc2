// Package e2e has no code. Under it are the suites that test the runtime as a
// whole, and the fixtures that they share with other packages' tests.
//
// The suites:
//
//   - aggregates pins what the generated code of windows makes of values and keys.
//   - crash kills a single process, and restarts it from its checkpoints.
//   - depot kills a job that has large state, windows, a join and a slow bolt.
//   - fault breaks the workers, servers and connections of a cluster.
//   - format pins the bytes of tuples and the hashes of keys.
//   - gostructs runs the user's own Go types through codecs, copies, keys and state.
//   - inlining reads the machine code of a tuple's path.
//   - joined tests joins, and restores of edited windows and joins.
//   - pipeline breaks a job between Kafka, PostgreSQL and Parquet, and its servers.
//
// The topologies:
//
//   - carts has an ordered input and a timer, for examples.
//   - ledger is a diamond whose exact output is known, for crash and fault.
//   - sales is a spout and a keyed bolt, for examples.
//   - shipping has a spout that can be rescaled, for the connectors.
//   - shop has a tick, a retry, a direct stream and failed tuples, for topotest.
//   - tally adds up numbers by key, for the cluster.
//   - till has a stream that is a Go struct, for the connectors.
//
// Package child runs the test binary as other processes, and natstest runs NATS
// servers and relays that break connections. Package stepped has a bolt to step by
// hand, and logtest keeps a run's log.
package e2e
