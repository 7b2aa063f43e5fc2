package engine

import (
	"slices"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/internal/wire"
)

// A State is a `state` line of any type.
type State interface {
	declaration() checkpoint.State
	newState(*Task) taskState
	// restore deals stored sections out to the state at this index of the tasks.
	restore(tasks []*Task, index int, sections []checkpoint.Section) error
}

// A taskState is one task's share of a [State].
type taskState interface {
	save(add func(checkpoint.Section)) error
}

// A Codec holds the generated functions of a type that state holds.
type Codec[V any] struct {
	Append func(V, []byte) ([]byte, error)
	Decode func(*V, *wire.Decoder)
	Copy   func(V, *wire.Copier) V // nil when assignment copies
}

func (t *Task) state(name string) taskState {
	return t.states[slices.IndexFunc(t.stage.States, func(s State) bool { return s.declaration().Name == name })]
}

// ValueState declares state that each task has one value of.
type ValueState[V any] struct {
	Name  string
	Type  string // as in a [checkpoint.Field]
	Codec Codec[V]
}

func (s ValueState[V]) declaration() checkpoint.State {
	return checkpoint.State{Name: s.Name, Type: s.Type}
}

func (s ValueState[V]) newState(t *Task) taskState {
	where := &site{task: t, where: "setting state " + s.Name}
	return &Value[V]{task: t, codec: s.Codec, copier: copier[V]{site: where, stream: Stream[V]{Copy: s.Codec.Copy}}}
}

func (s ValueState[V]) restore(tasks []*Task, index int, sections []checkpoint.Section) error {
	var d wire.Decoder
	for _, section := range sections {
		d.Reset(section.Data)
		s.Codec.Decode(&tasks[section.Task].states[index].(*Value[V]).value, &d)
		if err := d.Finish(); err != nil {
			return err
		}
	}
	return nil
}

// A Value is one task's [ValueState].
type Value[V any] struct {
	_      cacheLinePad
	value  V
	task   *Task
	codec  Codec[V]
	copier copier[V]
	_      cacheLinePad
}

// ValueOf returns the task's state of that name.
func ValueOf[V any](t *Task, name string) *Value[V] { return t.state(name).(*Value[V]) }

// Get returns the value.
func (v *Value[V]) Get() V { return v.value }

// Set replaces the value. A spout's is copied, since another goroutine may
// save it while Next works on the original.
func (v *Value[V]) Set(value V) {
	if v.task.spout != nil {
		v.task.BeginStep()
		if v.codec.Copy != nil {
			value, _, _ = v.copier.copy(value, false)
		}
	}
	v.value = value
}

func (v *Value[V]) save(add func(checkpoint.Section)) error {
	data, err := v.codec.Append(v.value, nil)
	add(checkpoint.Section{Kind: checkpoint.Value, Data: data})
	return err
}
