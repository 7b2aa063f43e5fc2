// Package worker runs one process of a job that is spread over several.
//
// The processes share two key-value buckets. In one, whose entries expire, each
// worker renews the lease on its slot. The other holds the job's record: the
// job spec of its run, its latest epoch with the members, and how earlier runs
// ended. Every write is a compare-and-set, and the record alone decides how an
// epoch or a run ended, so all processes agree whatever each of them saw first.
//
// A run lasts from a fresh start until the job finishes or fails. An epoch is a
// stretch of a run with the same workers, in which nothing was lost. Worker 0
// begins one when every lease says that its holder is done with the last.
package worker
