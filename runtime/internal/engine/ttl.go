package engine

import (
	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/runtime/internal/eventtime"
	"github.com/topoc-dev/topoc/runtime/internal/state"
)

// renewals is when each key of a state with a ttl was last used, as a [State] of its own.
// So the values are stored alike with and without, and a ttl can come and go.
type renewals[K, V any] struct{ of KeyedState[K, V] }

func (s KeyedState[K, V]) companion() State {
	if s.TTL == 0 {
		return nil
	}
	return renewals[K, V]{s}
}

// clock returns what tells a task's state the time of a renewal.
func (s KeyedState[K, V]) clock(t *Task) func() int64 {
	if !s.ByClock {
		return func() int64 {
			if now := t.time.eventTime(); now != eventtime.Beginning {
				return now
			}
			return t.time.progress
		}
	}
	a := t.ensureAlarms()
	return func() int64 {
		a.wakeAt(eventtime.After(eventtime.After(a.now, s.TTL), expirySlack))
		return a.now
	}
}

func (r renewals[K, V]) declaration() checkpoint.State {
	return checkpoint.RenewalsState(r.of.declaration(), r.of.ByClock)
}

func (renewals[K, V]) companion() State { return nil }

func (r renewals[K, V]) newShare(t *Task) stateShare {
	keyed := KeyedOf[K, V](t, r.of.Name)
	if r.of.ByClock {
		t.alarms.expiring = append(t.alarms.expiring, keyed)
	} else {
		a := t.time.ensureAgenda()
		a.expiring = append(a.expiring, keyed)
	}
	return renewalShare[K, V]{keyed}
}

func (r renewals[K, V]) restore(tasks []*Task, index int, stored storedState) error {
	owners := make([]*state.Keyed[K, V], len(tasks))
	for i, t := range tasks {
		if t.isLocal() {
			owners[i] = t.state.declared[index].(renewalShare[K, V]).keyed
		}
	}
	return r.of.spec().RestoreRenewals(stored.sections, owners, ownerAmong(len(tasks)))
}

type renewalShare[K, V any] struct{ keyed *state.Keyed[K, V] }

func (s renewalShare[K, V]) Save(j *checkpoint.Journal) error {
	return s.keyed.SaveRenewals(j)
}
