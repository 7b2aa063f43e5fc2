package engine

import "encoding/json"

// KeepState is [Task.KeepState] for a value.
func KeepState[S any](t *Task, name string, save func() S) (map[int]S, error) {
	stored, err := t.KeepState(name, func(uint64) ([]byte, error) { return json.Marshal(save()) })
	restored := map[int]S{}
	for index, data := range stored {
		var s S
		if err := json.Unmarshal(data, &s); err != nil {
			return nil, err
		}
		restored[index] = s
	}
	return restored, err
}

// MayHavePredecessor is as in [Origin].
func (t *Task) MayHavePredecessor() bool { return t.Origin().MayHavePredecessor }

// SetProgress has no effect.
func (t *Task) SetProgress(func() Progress) {}
