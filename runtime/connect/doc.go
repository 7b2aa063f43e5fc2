// Package connect is for writing connectors: sources that resume exactly from a
// checkpoint, and sinks that publish exactly what a checkpoint holds. The
// connectors in the folders under this one use nothing else.
//
// A [Source] lists its splits, such as files or partitions, and reads one from a
// position. [NewSpout] makes a spout of it, which shares the splits among the
// tasks, keeps their positions, retries and reports the backlog.
//
// A [Sink] writes tuples, prepares them for a checkpoint, and commits them once
// that is complete. [NewWriter] calls it at the right times, and commits again
// after a restore.
//
// Further abilities are optional interfaces, which the package looks for on a
// source, a reader or a sink. Package record maps tuples to JSON and to columns,
// and package connecttest checks a connector against crashes.
package connect
