package engine

import (
	"os"
	"time"

	"github.com/topoc-dev/topoc/runtime/stats"
)

// peerPatience is how long a reading waits for the other workers.
const peerPatience = 500 * time.Millisecond

// A share is one worker's part of the figures.
type share struct {
	Worker      stats.Worker
	Tasks       []taskShare
	Checkpoints stats.Checkpoints // from worker 0
}

type taskShare struct {
	stats.Task
	Edges []uint64 // by input, and then by sending component
}

func (x *execution) share() *share {
	host, _ := os.Hostname() // it is only a label
	s := &share{Worker: stats.Worker{Index: x.worker, Host: host, PID: os.Getpid(), Time: time.Now()}}
	x.eachPeer(func(p *peer) {
		s.Worker.BytesSent += p.bytesSent.Load()
		s.Worker.BytesReceived += p.bytesReceived.Load()
	})
	for _, t := range x.local {
		s.Tasks = append(s.Tasks, t.share())
	}
	if c := x.checkpointStats.Load(); c != nil {
		s.Checkpoints = *c
	}
	return s
}

func (t *Task) share() taskShare {
	now := t.x.clock.now()
	s := taskShare{Task: t.errors.read()}
	s.ID, s.Worker, s.Out, s.Blocked = int(t.id), t.worker, t.emitted(), t.blockedShown.raise(t.blocked.read(now))
	if t.host != nil {
		s.In = t.host.emitter(t.stage.Inputs[0].stream()).emitted()
		s.Edges = []uint64{s.In}
		return s
	}
	busy := t.inbox.busy.read(now)
	for _, member := range t.family {
		busy -= member.blocked.read(now)
	}
	s.Busy = t.busyShown.raise(busy)
	// The links stand in the order of the edges.
	links := t.inbox.links
	for _, input := range t.stage.Inputs {
		for _, from := range input.senders() {
			var tuples uint64
			for _, c := range links[:t.x.byName[from].count] {
				handled := c.handled.load()
				queued := int(c.port.sent.load() - handled)
				tuples, s.Queued = tuples+handled, s.Queued+queued
				s.QueueFill = max(s.QueueFill, c.fill(queued))
			}
			links, s.Edges, s.In = links[t.x.byName[from].count:], append(s.Edges, tuples), s.In+tuples
		}
	}
	return s
}

// fill counts a link whose sender waits as full, whichever bound it has met.
func (c *cursor) fill(queued int) float64 {
	if c.port.waiting.Load() {
		return 1
	}
	return min(float64(queued)/float64(max(c.pacer.granted.load(), 1)), 1)
}

// askPeers has the other workers send their shares, and waits a while for them.
func (x *execution) askPeers() {
	var answers []<-chan struct{}
	x.eachPeer(func(p *peer) {
		p.mu.Lock()
		asked := p.answered != nil
		if !asked {
			p.answered = make(chan struct{})
		}
		answers = append(answers, p.answered)
		p.mu.Unlock()
		if !asked {
			p.post(control{AskShare: true}.append)
		}
	})
	patience := time.After(peerPatience)
	for _, answered := range answers {
		select {
		case <-answered:
		case <-patience:
			return
		case <-x.ctx.Done():
			return
		}
	}
}

func (p *peer) takeShare(s *share) {
	p.share.Store(s)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.answered != nil {
		close(p.answered)
		p.answered = nil
	}
}

func (x *execution) state() stats.State {
	switch {
	case x.isStopping():
		return stats.Stopping
	case x.flowing.Load():
		return stats.Running
	default:
		return stats.Starting
	}
}

// stats joins this worker's share with the latest of each other one.
func (x *execution) stats() stats.Job {
	job := stats.Job{Topology: x.name, State: x.state(), Started: x.clock.epoch, Time: time.Now()}
	if err := x.err(); err != nil {
		job.Error = clipped(err.Error())
	}
	byID := map[TaskID]taskShare{}
	for worker, p := range x.peers {
		s := &share{Worker: stats.Worker{Index: worker}}
		if p == nil {
			s = x.share()
		} else if latest := p.share.Load(); latest != nil {
			s = latest
		}
		job.Workers = append(job.Workers, s.Worker)
		job.Workers[worker].Local = p == nil
		for _, t := range s.Tasks {
			byID[TaskID(t.ID)] = t
		}
		if worker == 0 {
			job.Checkpoints = s.Checkpoints
		}
	}
	for worker := len(job.Workers); worker < min(x.SimulatedWorkers, len(x.tasks)); worker++ {
		simulated := job.Workers[0]
		simulated.Index = worker
		job.Workers = append(job.Workers, simulated)
	}
	job.Checkpoints.Enabled = x.checkpointing
	job.Checkpoints.LastID = max(job.Checkpoints.LastID, x.committed.Load())
	for _, s := range x.stages {
		component, edges := x.stageStats(s, byID)
		job.Components, job.Edges = append(job.Components, component), append(job.Edges, edges...)
	}
	return job
}

func (x *execution) stageStats(s *stage, byID map[TaskID]taskShare) (stats.Component, []stats.Edge) {
	component := stats.Component{Name: s.Name, Spout: s.isSpout(), FusedTo: s.fusedTo()}
	var edges []stats.Edge
	for i, input := range s.Inputs {
		for _, from := range input.senders() {
			edges = append(edges, stats.Edge{
				From: from, To: s.Name, Input: i, Stream: input.stream(), Grouping: input.by(), Tuples: make([]uint64, s.count),
			})
		}
	}
	for i, t := range x.tasksOf(s) {
		share := byID[t.id]
		share.ID, share.Worker = int(t.id), t.worker
		component.Tasks = append(component.Tasks, share.Task)
		for j := range min(len(edges), len(share.Edges)) {
			edges[j].Tuples[i] = share.Edges[j]
		}
	}
	return component, edges
}

// updateCheckpointStats is for the coordinator alone.
func (x *execution) updateCheckpointStats(change func(*stats.Checkpoints)) {
	var c stats.Checkpoints
	if before := x.checkpointStats.Load(); before != nil {
		c = *before
	}
	change(&c)
	x.checkpointStats.Store(&c)
}
