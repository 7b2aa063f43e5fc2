// Package webhook has a spout that takes its tuples from HTTP requests. A body is
// a JSON object, an array of objects, or JSON Lines.
//
// Make a [Handler] once, mount it on the program's own server, and call its Spout
// method in the spout's constructor:
//
//	hook, err := webhook.NewHandler[Order]()
//	mux.Handle("/orders", hook)
//
//	func (a *app) NewOrders(t *OrdersTask) (topo.Spout, error) {
//		return a.hook.Spout(t.Task, t.Out.Order)
//	}
//
// With checkpoints, a request is answered 200 once a complete checkpoint holds its
// tuples. A sender that retries until then delivers them at least once.
//
// The package listens on no port and authenticates nobody.
package webhook
