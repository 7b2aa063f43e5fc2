package engine

import (
	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/internal/wire"
)

// A Codec holds the generated functions of a type that state holds.
type Codec[V any] struct {
	Append func(V, []byte) ([]byte, error)
	Decode func(*V, *wire.Decoder)
	Copy   func(V, *wire.Copier) V // nil when assignment copies
}

// ValueState declares state that each task has one value of.
type ValueState[V any] struct {
	Name  string
	Was   string // its former name, if any
	Type  string // as in a [checkpoint.Field]
	Codec Codec[V]
	// Broadcast says that every task has the same value.
	Broadcast bool
}

func (s ValueState[V]) declaration() checkpoint.State {
	return checkpoint.State{Name: s.Name, Was: s.Was, Type: s.Type, Broadcast: s.Broadcast}
}

func (ValueState[V]) companion() State { return nil }

func (s ValueState[V]) newShare(t *Task) stateShare {
	errs := t.failures.at("setting state " + s.Name)
	return &Value[V]{task: t, codec: s.Codec, isBroadcast: s.Broadcast, copier: copier[V]{errs: errs, stream: Stream[V]{Copy: s.Codec.Copy}}}
}

func (s ValueState[V]) restore(tasks []*Task, index int, stored storedState) error {
	var d wire.Decoder
	for section, err := range stored.sections {
		if err != nil {
			return err
		}
		owners := tasks // each decodes a copy of its own
		if !s.Broadcast && !stored.isBroadcast {
			owners = tasks[section.Task:][:1]
		}
		for _, t := range owners {
			if !t.isLocal() {
				continue
			}
			d.Reset(section.Data)
			s.Codec.Decode(&t.state.declared[index].(*Value[V]).value, &d)
			if err := d.Finish(); err != nil {
				return err
			}
		}
	}
	return nil
}

// A Value is one task's [ValueState]. It belongs to the chain's goroutine.
type Value[V any] struct {
	_           cacheLinePad
	value       V
	task        *Task
	codec       Codec[V]
	isBroadcast bool
	copier      copier[V]
	_           cacheLinePad
}

// ValueOf returns the task's state of that name.
func ValueOf[V any](t *Task, name string) *Value[V] { return declaredState(t, name).(*Value[V]) }

// Get returns the value.
func (v *Value[V]) Get() V { return v.value }

// Set replaces the value. A spout's is copied, since another goroutine may
// save it while Next works on the original.
func (v *Value[V]) Set(value V) {
	if v.isBroadcast && !v.task.maySetBroadcast() {
		v.copier.errs.Fail(errNotBroadcasting)
		return
	}
	if spout := v.task.spout; spout != nil {
		if !spout.willDo(setState) {
			return
		}
		if v.codec.Copy != nil {
			value, _, _ = v.copier.copy(value, false)
		}
	}
	v.value = value
}

// Save serializes the value.
func (v *Value[V]) Save(j *checkpoint.Journal) error {
	if v.isBroadcast && v.task.index > 0 {
		return nil
	}
	data, err := v.codec.Append(v.value, nil)
	j.PutValue(data)
	return err
}
