package nexmark

// The queries in one goroutine, with maps and no framework.

// In milliseconds.
const (
	slide = 2_000
	size  = 10_000
	gap   = 10_000
)

// spans gives add each event, in order of time. It calls end with the end of each
// span of the given width, once all of that span's events are in, and then for
// extra empty spans.
func spans(events, width, extra int64, add func(*event), end func(int64)) {
	var e event
	next := base + width
	for n := range events {
		if e.set(n); e.time >= next {
			end(next)
			next += width
		}
		add(&e)
	}
	for i := range extra + 1 {
		end(next + i*width)
	}
}

// loopQ0 has a row for each event, to compare one port of the generator with another.
func loopQ0(events int64) (result Result) {
	spans(events, size, 0, func(e *event) {
		switch r := row(0).num(e.time); e.kind {
		case person:
			result.add(r.num(e.person).str(e.name).str(e.city).str(e.state))
		case auction:
			result.add(r.num(e.auction).num(e.person).num(e.category))
		case bid:
			result.add(r.num(e.auction).num(e.person).num(e.price))
		}
	}, func(int64) {})
	return result
}

func loopQ3(events int64) (result Result) {
	type seller struct{ name, city, state string }
	sellers, waiting := map[int64]seller{}, map[int64][]int64{}
	emit := func(s seller, id int64) { result.add(row(0).str(s.name).str(s.city).str(s.state).num(id)) }
	spans(events, size, 0, func(e *event) {
		switch {
		case e.kind == person && (e.state == "OR" || e.state == "ID" || e.state == "CA"):
			s := seller{e.name, e.city, e.state}
			sellers[e.person] = s
			for _, id := range waiting[e.person] {
				emit(s, id)
			}
			delete(waiting, e.person)
		case e.kind == auction && e.category == 10:
			if s, ok := sellers[e.person]; ok {
				emit(s, e.auction)
			} else {
				waiting[e.person] = append(waiting[e.person], e.auction)
			}
		}
	}, func(int64) {})
	return result
}

func loopQ5(events int64) (result Result) {
	var panes [size / slide]map[int64]int64 // the newest first
	for i := range panes {
		panes[i] = map[int64]int64{}
	}
	counts := map[int64]int64{}
	spans(events, slide, size/slide-1, func(e *event) {
		if e.kind == bid {
			panes[0][e.auction]++
		}
	}, func(end int64) {
		clear(counts)
		var most int64
		for _, pane := range panes {
			for id, n := range pane {
				counts[id] += n
			}
		}
		for _, n := range counts {
			most = max(most, n)
		}
		for id, n := range counts {
			if n == most {
				result.add(row(0).num(end).num(id).num(n))
			}
		}
		oldest := panes[len(panes)-1]
		clear(oldest)
		copy(panes[1:], panes[:])
		panes[0] = oldest
	})
	return result
}

func loopQ7(events int64) (result Result) {
	var best []event
	spans(events, size, 0, func(e *event) {
		switch {
		case e.kind != bid:
		case len(best) == 0 || e.price > best[0].price:
			best = append(best[:0], *e)
		case e.price == best[0].price:
			best = append(best, *e)
		}
	}, func(int64) {
		for _, b := range best {
			result.add(row(0).num(b.auction).num(b.price).num(b.person).num(b.time))
		}
		best = best[:0]
	})
	return result
}

func loopQ8(events int64) (result Result) {
	people, sellers := map[int64]string{}, map[int64]bool{}
	spans(events, size, 0, func(e *event) {
		switch e.kind {
		case person:
			people[e.person] = e.name
		case auction:
			sellers[e.person] = true
		}
	}, func(end int64) {
		for id, name := range people {
			if sellers[id] {
				result.add(row(0).num(id).str(name).num(end - size))
			}
		}
		clear(people)
		clear(sellers)
	})
	return result
}

func loopQ11(events int64) (result Result) {
	type session struct{ count, start, end int64 }
	open := map[int64]*session{}
	emit := func(id int64, s *session) {
		result.add(row(0).num(id).num(s.count).num(s.start).num(s.end))
		delete(open, id)
	}
	spans(events, gap, 2, func(e *event) {
		if e.kind != bid {
			return
		}
		s := open[e.person]
		if s != nil && e.time > s.end { // a bid exactly one gap later still joins, as in Flink
			emit(e.person, s)
			s = nil
		}
		if s == nil {
			s = &session{start: e.time}
			open[e.person] = s
		}
		s.count++
		s.end = e.time + gap
	}, func(now int64) {
		for id, s := range open {
			if s.end < now {
				emit(id, s)
			}
		}
	})
	return result
}
