package timed

import (
	"fmt"
	"os"
	"time"

	"github.com/topoc-dev/topoc/golden/metamorphic/timed/plan"
	"github.com/topoc-dev/topoc/golden/metamorphic/workload"
)

// killWhenDue ends the process as kill -9 does, a little after the armed checkpoint
// is complete. The job goes on until then, and may be in the middle of another.
func (f *Factory) killWhenDue() {
	<-f.script.due.done
	time.Sleep(time.Duration(plan.Mix(f.Stalls)%4000) * time.Microsecond)

	f.mu.Lock()
	defer f.mu.Unlock()
	if f.violation != nil {
		return // which has stopped the run
	}
	trace := f.trace(nil)
	trace.Lead.To = uint64(f.script.lead.limit) // it is still being read
	err := f.record(entry{Action: endRun, Trace: &trace})
	if err == nil {
		err = killSelf()
	}
	f.violation = fmt.Errorf("killing the process: %w", err)
	f.script.stop()
}

// killSelf returns only if it fails.
func killSelf() error {
	self, err := os.FindProcess(os.Getpid())
	if err != nil {
		return err
	}
	fmt.Print(workload.KillNotice)
	if err := self.Kill(); err != nil {
		return err
	}
	select {}
}
