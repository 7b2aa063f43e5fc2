package model

import (
	"iter"
	"time"

	"github.com/topoc-dev/topoc/golden/metamorphic/timed/plan"
)

// A table is a [plan.Table]. It never frees a key that has expired, and only looks past it.
type table struct {
	*bolt
	ttl     time.Duration
	entries map[plan.Key]*entry
}

type entry struct {
	value   uint64
	renewed time.Time
}

func (t *table) Current() *uint64 {
	if _, ok := t.Lookup(t.key); !ok {
		t.entries[t.key] = &entry{}
	}
	e := t.entries[t.key]
	e.renewed = t.now
	return &e.value
}

func (t *table) Lookup(key plan.Key) (*uint64, bool) {
	e := t.entries[key]
	if e == nil {
		return nil, false
	}
	if t.ttl > 0 {
		last := e.renewed.Add(t.ttl)
		t.meet(exactlyOnTTL, t.now.Equal(last))
		if t.meet(expired, t.now.After(last)) {
			return nil, false
		}
	}
	return &e.value, true
}

func (t *table) Delete(key plan.Key) { delete(t.entries, key) }

func (t *table) All() iter.Seq2[plan.Key, *uint64] {
	return func(yield func(plan.Key, *uint64) bool) {
		for key := range t.entries {
			if value, ok := t.Lookup(key); ok && !yield(key, value) {
				return
			}
		}
	}
}

func (t *table) Len() (n int) {
	for range t.All() {
		n++
	}
	return n
}
