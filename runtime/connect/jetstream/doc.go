// Package jetstream has spouts that read a NATS JetStream stream, and sinks that
// publish to one. They work in one process as in a cluster, on a connection that
// the program makes and closes.
//
// A message holds one tuple, as a JSON object or in its generated binary format.
// Call [JSON] or [Binary] in a spout's constructor, and [NewJSONSink] or
// [NewBinarySink] in a bolt's:
//
//	func (a *app) NewOrders(t *OrdersTask) (topo.Spout, error) {
//		return jetstream.JSON(t.Task, t.Out.Order, a.js, "ORDERS")
//	}
//
//	func (a *app) NewPublish(t *PublishTask) (PublishBolt, error) {
//		sink, err := jetstream.NewJSONSink[Total](t.Task, a.js, "totals")
//		return PublishFunc(sink.Write), err
//	}
//
// [Messages] reads any other format, and gives a message's subject and time too.
//
// With checkpoints, each message that a spout reads counts exactly once in the
// topology's state, and each tuple that a sink is given is stored at least once.
package jetstream
