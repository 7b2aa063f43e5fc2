package engine

import "github.com/topoc-dev/topoc/runtime/internal/eventtime"

// A taskSet is the tasks of a run and this worker's chains. It is read-only.
type taskSet struct {
	all    []*Task // by id
	local  []*Task // those that run in this process
	chains []*chain
	spouts []*spout
}

func (ts *taskSet) of(s *stage) []*Task { return ts.all[s.first-1:][:s.count] }

func newTaskSet(p *plan, life *lifetime, recovery *recovery, workers *workerSet, rounds *rounds) *taskSet {
	ts, fusedTo := new(taskSet), map[*stage][]*stage{}
	for _, s := range p.stages {
		fusedTo[s.sender] = append(fusedTo[s.sender], s)
		for i := range s.count {
			ts.all = append(ts.all, newTask(p, life, recovery, workers, s, i))
		}
	}
	for _, head := range fusedTo[nil] {
		stages := []*stage{head}
		for i := 0; i < len(stages); i++ {
			stages = append(stages, fusedTo[stages[i]]...)
		}
		for i, t := range ts.of(head) {
			if workers.isHere(t.worker) {
				ts.addChain(stages, i, rounds)
			}
		}
	}
	for _, t := range ts.all {
		if t.isLocal() {
			ts.local = append(ts.local, t)
		}
	}
	return ts
}

func (ts *taskSet) addChain(stages []*stage, index int, rounds *rounds) {
	c := &chain{rounds: rounds}
	c.backlog.chain = c
	for _, s := range stages {
		t := ts.of(s)[index]
		t.chain, c.tasks = c, append(c.tasks, t)
	}
	if head := c.head(); head.stage.isSpout() {
		head.spout = newSpout(head)
		ts.spouts, c.splits = append(ts.spouts, head.spout), newSplitSet(c)
	}
	ts.chains = append(ts.chains, c)
}

// open readies the chains once they have their links.
func (ts *taskSet) open() {
	for _, c := range ts.chains {
		if head := c.head(); head.spout != nil {
			c.loop = head.spout.run
			c.inbox.Open(nil, head.life.clock)
		} else {
			c.bolt = &bolt{chain: c}
			c.loop = c.bolt.run
			c.inbox.Open(c.bolt, head.life.clock)
			if head.time != nil {
				head.time.links = eventtime.NewLeast(head.time.linkCount)
			}
		}
	}
}
