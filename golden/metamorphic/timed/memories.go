package timed

import (
	"sync"

	"github.com/topoc-dev/topoc/golden/metamorphic/timed/plan"
)

// memories keep the [plan.Memory] of each task at each checkpoint.
// As a declared state, it would forbid a change of parallelism.
type memories struct {
	mu    sync.Mutex
	saved map[memoryID]plan.Memory
}

type memoryID struct {
	bolt       string
	task       int
	checkpoint uint64
}

func (m *memories) save(id memoryID, memory plan.Memory) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.saved == nil {
		m.saved = map[memoryID]plan.Memory{}
	}
	m.saved[id] = memory
}

// load gives a task that is new the memory of the first.
func (m *memories) load(id memoryID) plan.Memory {
	m.mu.Lock()
	defer m.mu.Unlock()
	if _, ok := m.saved[id]; !ok {
		id.task = 0
	}
	return m.saved[id]
}
