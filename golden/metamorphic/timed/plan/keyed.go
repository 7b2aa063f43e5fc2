package plan

import "time"

// noTimer stands for the timer that is firing while a tuple is handled.
const noTimer = -1

// visit reads and changes the current key's states and timers. It returns a hash of what it found.
func (t *Task) visit(key Key, now time.Time, seen uint64, firing int) uint64 {
	trail := t.Tables[0].Current()
	seen = Mix(seen, *trail, t.Memory.Hash)
	for _, clock := range t.Clocks {
		if at, ok := clock.Get(); ok {
			seen = Mix(seen, hashTime(at))
		}
		seen = Mix(seen)
	}
	for _, table := range t.Tables[1:] {
		seen = touch(table, key, seen)
	}
	// Since the trail changes with each firing, timers do not set each other for ever.
	*trail = seen

	d := new(Dice(seen))
	if firing == noTimer && d.OneIn(30) {
		t.Tables[0].Delete(key) // its timers stay
	}
	for timer := range t.Clocks {
		t.wind(d, timer, now, firing)
	}
	return seen
}

// touch uses a state that has a ttl, in a way that may or may not renew the key.
func touch(table Table, key Key, seen uint64) uint64 {
	d := new(Dice(seen))
	if d.OneIn(2) {
		value := table.Current()
		*value = Mix(seen, *value)
		return *value
	}
	if value, ok := table.Lookup(key); ok {
		seen = Mix(seen, *value)
	}
	if d.OneIn(8) {
		table.Delete(key)
	}
	return Mix(seen)
}

// wind sets, replaces or clears a timer, or leaves it. A firing causes fewer than
// one more, on average, except by a period.
func (t *Task) wind(d *Dice, timer int, now time.Time, firing int) {
	clock := t.Clocks[timer]
	later := Pick(d, time.Nanosecond, time.Second, time.Second, 2*time.Second, 7*time.Second, time.Hour)
	switch period := t.Timers[timer].Period; {
	case timer == firing && period > 0:
		clock.Set(now.Add(period))
	case timer == firing:
		if d.OneIn(3) {
			clock.Set(now.Add(later))
		}
	case d.OneIn(12):
		clock.Clear()
	case d.OneIn(4):
		clock.Set(now.Add(Pick(d, later, later, later, 0, -time.Second)).In(time.FixedZone("", -3600)))
	}
}

// sweep lets some of the tuples that have no key read and change every key, which renews none.
func (t *Task) sweep(tuple Observation) {
	if tuple.ID%8 != 0 {
		return
	}
	for i, table := range t.Tables {
		uncounted := table.Len()
		for key, value := range table.All() {
			*value = Mix(*value, tuple.Seen)
			t.observe("state "+t.States[i].Name, Observation{At: tuple.At, Key: key, ID: tuple.ID, Seen: *value})
			uncounted--
		}
		if uncounted != 0 {
			t.observe("Len less All of "+t.States[i].Name, Observation{At: tuple.At, ID: tuple.ID, Seen: uint64(uncounted)})
		}
	}
}
