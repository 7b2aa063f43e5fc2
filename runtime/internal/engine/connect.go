package engine

import "unsafe"

// connect joins the receivers to every task that sends to them, as far as
// either is in this worker.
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
			r.host, r.source, r.input = senders[i], senders[i].id, &subscribers[i].site
			r.host.fused = append(r.host.fused, r)
			s.addEdge(r.host, []TaskID{r.id}).fused = subscribers[i]
		}
		return
	}

	shape := newLinkShape(len(senders), len(receivers), int(unsafe.Sizeof(*new(T))), x.ctx.Done())
	ids := receivers[0].stage.ids()
	edges := make([]*edge[T], len(senders))
	for i, sender := range senders {
		if sender.isLocal() {
			edges[i] = s.addEdge(sender, ids)
			edges[i].outlets = padded[outlet[T]](len(receivers))
		}
	}
	for i, to := range subscribers {
		var inlets []inlet[T]
		if to.task.isLocal() {
			inlets = padded[inlet[T]](len(senders))
		}
		for j, e := range edges {
			x.links++ // every worker numbers the links alike
			switch {
			case e != nil && inlets != nil:
				e.outlets[i].serialize = x.SerializeAll || e.task.worker != to.task.worker
				e.plain = e.plain && !e.outlets[i].serialize
				e.outlets[i].join(e.task, &inlets[j], to, shape, &to.task.inbox)
				inlets[j].hasPointers = s.Stream.Size != nil || s.Stream.Copy != nil
			case e != nil:
				e.joinRemote(i, x.links, x.peers[to.task.worker], shape)
			case inlets != nil:
				s.acceptRemote(senders[j], x.links, to, shape)
			}
		}
	}
}

func (s Subscription[T]) addEdge(sender *Task, ids []TaskID) *edge[T] {
	from := EmitterOf[T](sender, s.Stream.Name)
	e := &edge[T]{Emitter: from, by: s.By, ids: ids, plain: s.Stream.Copy == nil}
	from.edges = append(from.edges, e)
	return e
}

// join makes a link of o and in, which [inbox.open] completes.
func (o *outlet[T]) join(sender *Task, in *inlet[T], to consumer[T], shape *linkShape, owner *inbox) {
	o.linkShape, o.sender = shape, sender
	in.from, in.to = o, to
	owner.add(&in.cursor, in, &o.port, sender.id, shape)
	sender.ports = append(sender.ports, &o.port)
}

// joinRemote makes the link to receiver i lead to another worker.
func (e *edge[T]) joinRemote(i int, id uint64, p *peer, shape *linkShape) {
	end := remoteEnd{linkShape: shape, id: id, peer: p}
	if e.stream.Copy == nil {
		(&encoder[T]{remoteEnd: end, site: e.site, append: e.stream.Append}).readFrom(&e.outlets[i], e.stream.Size != nil)
		return
	}
	if e.encoded == nil {
		e.encoded = make([]*outlet[encodedTuple], len(e.ids))
	}
	e.encoded[i] = &padded[outlet[encodedTuple]](1)[0]
	(&encoder[encodedTuple]{remoteEnd: end, site: e.site, append: encodedTuple.appendTo}).readFrom(e.encoded[i], true)
}

func (e *encoder[T]) readFrom(out *outlet[T], hasPointers bool) {
	in := &inlet[T]{hasPointers: hasPointers}
	e.cursor = &in.cursor
	out.join(e.task, in, e, e.linkShape, &e.peer.inbox)
	e.setGrant(1)
	e.peer.outgoing[e.id], e.peer.ends[e.cursor] = &e.remoteEnd, &e.remoteEnd
}

// acceptRemote makes the inlet of a link from another worker.
func (s Subscription[T]) acceptRemote(sender *Task, id uint64, to *subscriber[T], shape *linkShape) {
	in := &remoteInlet[T]{id: id, peer: sender.x.peers[sender.worker], to: to, linkShape: shape, decode: s.Stream.Decode}
	to.task.inbox.add(&in.cursor, in, &in.queue.port, sender.id, shape)
	in.peer.incoming[id] = &in.queue
}

// padded returns n values that share no cache line with another allocation.
func padded[T any](n int) []T { return make([]T, n+2)[1 : n+1] }
