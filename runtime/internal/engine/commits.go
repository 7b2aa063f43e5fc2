package engine

import "github.com/topoc-dev/topoc/runtime/internal/coordinator"

// acknowledgeCommit is called by each task once its commit hooks have returned, and by the controller.
func (r *rounds) acknowledgeCommit(id uint64, hasHooks bool) {
	if id == 0 || r.life.isAborted() {
		return
	}
	if all, complete := r.commits.Add(id, coordinator.Ack{CommitHooks: hasHooks}); complete {
		r.workers.report(coordinator.Report{Kind: coordinator.ReportCommitted, Round: id, CommitHooks: all.CommitHooks})
	}
}

func (t *Task) hasCommitHooks() bool { return len(t.code.onCommit) > 0 }
