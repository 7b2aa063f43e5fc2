package webhook

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestCheckpointsAreAskedForWithPauses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var asks atomic.Int32
		rs := &receipts{leastPause: time.Second, askForCheckpoint: func() { asks.Add(1) }}
		wantAsksAfter := func(d time.Duration, want int32) {
			t.Helper()
			time.Sleep(d)
			if synctest.Wait(); asks.Load() != want {
				t.Fatalf("there were %d asks, want %d", asks.Load(), want)
			}
		}
		checkpoint := func(id uint64, took time.Duration) {
			_ = rs.onCheckpoint(t.Context(), id)
			rs.issue()
			time.Sleep(took)
			_ = rs.onCommit(t.Context(), id)
		}
		_ = rs.onCommit(t.Context(), 0)
		wantAsksAfter(time.Hour, 0)
		rs.issue()
		wantAsksAfter(0, 1)

		checkpoint(1, time.Millisecond)
		wantAsksAfter(time.Second-1, 1)
		wantAsksAfter(1, 2)

		checkpoint(2, 5*time.Second)
		wantAsksAfter(5*time.Second-1, 2)
		wantAsksAfter(1, 3)

		_ = rs.onCheckpoint(t.Context(), 3) // which is abandoned
		wantAsksAfter(abandonedAfter-1, 3)
		wantAsksAfter(1, 4)

		_ = rs.onCheckpoint(t.Context(), 4)
		_ = rs.onCommit(t.Context(), 4)
		wantAsksAfter(time.Hour, 4)
	})
}
