package engine

import "unsafe"

// An edge is one subscription as one sending task sees it.
type edge[T any] struct {
	*Emitter[T]
	by      Grouping[T]
	ids     []TaskID // of the receivers
	outlets []outlet[T]
	// plain says that a tuple goes into its batch by assignment.
	plain  bool
	fused  *subscriber[T] // in place of outlets
	router Router[T]
}

// connect joins the receivers to every task that sends to them.
func (s Subscription[T]) connect(x *execution, receivers []*Task) {
	var senders []*Task
	for _, name := range s.From {
		senders = append(senders, x.tasksOf(x.byName[name])...)
	}
	subscribers := make([]*subscriber[T], len(receivers))
	for i, r := range receivers {
		subscribers[i] = &subscriber[T]{site: site{task: r, where: "handling " + s.Stream.Name}}
		r.handlers = append(r.handlers, subscribers[i])
	}
	if s.By.Kind == Fused {
		for i, r := range receivers {
			r.host, r.source = senders[i], senders[i].id
			r.host.fused = append(r.host.fused, r)
			s.addEdge(r.host, []TaskID{r.id}).fused = subscribers[i]
		}
		return
	}

	shape := newLinkShape(len(senders), len(receivers), int(unsafe.Sizeof(*new(T))), x.ctx.Done())
	ids := receivers[0].stage.ids()
	edges := make([]*edge[T], len(senders))
	for i, sender := range senders {
		edges[i] = s.addEdge(sender, ids)
		edges[i].outlets = padded[outlet[T]](len(receivers))
	}
	for i, r := range receivers {
		inlets := padded[inlet[T]](len(senders))
		for j, e := range edges {
			out := &e.outlets[i]
			out.serialize = x.SerializeAll || e.task.worker != r.worker
			e.plain = e.plain && !out.serialize
			e.task.ports = append(e.task.ports, &out.port)
			inlets[j] = inlet[T]{to: subscribers[i], hasPointers: s.Stream.Size != nil || s.Stream.Copy != nil}
			inlets[j].join(out, shape, e.task.id, &r.inbox)
		}
	}
}

func (s Subscription[T]) addEdge(sender *Task, ids []TaskID) *edge[T] {
	from := EmitterOf[T](sender, s.Stream.Name)
	e := &edge[T]{Emitter: from, by: s.By, ids: ids, plain: s.Stream.Copy == nil}
	from.edges = append(from.edges, e)
	return e
}

// join makes a link of in and out, which [inbox.open] completes.
func (in *inlet[T]) join(out *outlet[T], shape *linkShape, sender TaskID, to *inbox) {
	in.from, in.reader, in.port, in.sender = out, in, &out.port, sender
	in.pacer.limit, in.eager = shape.maxGrant, eagerTuples
	out.linkShape, out.cursor = shape, &in.cursor
	out.asked.Store(true)
	to.links = append(to.links, &in.cursor)
}

// padded returns n values that share no cache line with another allocation.
func padded[T any](n int) []T { return make([]T, n+2)[1 : n+1] }

func (e *edge[T]) indexOf(id TaskID) (int, bool) {
	i := int(id) - int(e.ids[0])
	return i, i >= 0 && i < len(e.ids)
}

// one returns the result of an Emit that went to receiver i alone.
func (e *edge[T]) one(i int) []TaskID { return e.ids[i : i+1 : i+1] }

// send gives receiver i a tuple of its own.
func (e *edge[T]) send(i int, t T) {
	out, size := &e.outlets[i], 0
	if !e.plain {
		var ok bool
		if t, size, ok = e.copier.copy(t, out.serialize); !ok {
			return
		}
	}
	if e.stream.Size != nil {
		size += e.stream.Size(t)
	}
	out.push(t, size)
}
