// Package kafka has spouts that read Kafka topics, and sinks that write to them. The
// program gives its own franz-go options, with the seed brokers and any TLS or SASL,
// and each task makes and closes its clients.
//
// A record's value holds one tuple, as a JSON object or in its generated binary format.
// Call [JSON] or [Binary] in a spout's constructor, and [NewJSONSink] or
// [NewBinarySink] in a bolt's:
//
//	client := []kgo.Opt{kgo.SeedBrokers("localhost:9092")}
//
//	func (a *app) NewOrders(t *OrdersTask) (topo.Spout, error) {
//		return kafka.JSON(t.Task, t.Out.Order, client, []string{"orders"})
//	}
//
//	func (a *app) NewPublish(t *PublishTask) (PublishBolt, error) {
//		sink, err := kafka.NewJSONSink[Total](t.Task, client, "totals")
//		return PublishFunc(sink.Write), err
//	}
//
// [Records] reads any other format, and gives a record's key, headers and time too.
//
// With checkpoints, each record that a spout reads counts exactly once in the
// topology's state. Each tuple that a sink is given is stored at least once, or
// with [ExactlyOnce] just once for readers of committed data.
package kafka
