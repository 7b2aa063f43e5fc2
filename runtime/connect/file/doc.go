// Package file has spouts that read files, and sinks that write them.
//
// [Lines], [JSONLines], [JSON] and [CSV] read files, the matches of globs, named
// pipes, or standard input, which is the path "-" and the default. They
// recognise gzip and byte order marks by content. Call one in a spout's constructor:
//
//	func (*app) NewOrders(t *OrdersTask) (topo.Spout, error) {
//		return file.CSV(t.Task, t.Out.Order, flag.Args())
//	}
//
// Each file is read once, by one of the component's tasks. With checkpoints it
// resumes after the last record that the checkpoint holds, and is refused if it
// has changed other than by growing. Pipes cannot resume.
//
// A record that cannot be read ends the run with its file, line and column,
// unless there is a handler: see [OnBadRecord].
//
// A [Sink] writes one growing file for each task. A [PartitionedSink] writes folders
// of finished files, which roll by size and age.
package file
