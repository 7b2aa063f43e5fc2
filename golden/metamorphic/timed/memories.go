package timed

import (
	"sync"

	"github.com/topoc-dev/topoc/golden/metamorphic/timed/plan"
)

// memories keep the [plan.Memory] of each bolt's first task at each checkpoint.
// As a declared state, it would forbid a change of parallelism.
type memories struct {
	mu    sync.Mutex
	saved map[memoryID]plan.Memory
}

type memoryID struct {
	bolt       string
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

func (m *memories) load(id memoryID) plan.Memory {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.saved[id]
}
