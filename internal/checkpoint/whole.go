package checkpoint

import (
	"context"
	"slices"
)

// Whole returns the checkpoint with all of its state in memory, in the sections that format 1 had.
func (c *Checkpoint) Whole(ctx context.Context) (*Checkpoint, error) {
	states, err := c.KeyedStates()
	if err != nil {
		return nil, err
	}
	whole := &Checkpoint{Manifest: c.Manifest, Sections: slices.DeleteFunc(slices.Clone(c.Sections), func(s Section) bool { return s.Kind.IsKeyed() })}
	whole.Files = nil
	for _, component := range c.Schema.Components {
		for _, state := range component.States {
			byTask, err := states[StateID{component.Name, state.Name}].byTask(ctx)
			if err != nil {
				return nil, err
			}
			whole.Sections = append(whole.Sections, slices.Concat(byTask...)...)
		}
	}
	return whole, nil
}

// byTask returns each task's sections. It reads a file once, however many tasks share it.
func (s *StoredState) byTask(ctx context.Context) ([][]Section, error) {
	if s == nil {
		return nil, nil
	}
	byTask, keys := make([][]Section, s.tasks), newSplitter(s.layout)
	isDealt := s.layout.isHashed() && len(s.files) > 0
	err := s.read(ctx, Ranges{AllHashes}, !isDealt, func(section Section) error {
		if !isDealt {
			section.Data = slices.Clone(section.Data)
			byTask[section.Task] = append(byTask[section.Task], section)
			return nil
		}
		for e := range keys.entries(section) {
			task := taskOf(e.hash, s.tasks)
			if own := byTask[task]; own == nil || len(own[len(own)-1].Data) >= sectionBytes {
				byTask[task] = append(own, Section{Kind: Keyed, Component: s.id.Component, State: s.id.State, Task: task})
			}
			last := &byTask[task][len(byTask[task])-1]
			last.Data, last.Count = append(last.Data, e.data...), last.Count+1
		}
		return keys.err()
	})
	return byTask, err
}
