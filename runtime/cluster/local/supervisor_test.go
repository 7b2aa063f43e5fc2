package local

import (
	"testing"
	"time"
)

func TestOnlyAChildThatDiesYoungIsReplacedAfterAPause(t *testing.T) {
	const ms = time.Millisecond
	var r childRecord
	for i, death := range []struct {
		checkpoint   uint64
		lived, pause time.Duration
	}{
		{0, 50 * ms, 200 * ms},
		{0, 50 * ms, 450 * ms},
		{0, time.Minute, 0},
		{0, 50 * ms, 1950 * ms},
		{1, 50 * ms, 200 * ms},
		{2, time.Second, 0},
	} {
		r.countDeath(death.checkpoint)
		if got := r.pause(death.lived); got != death.pause {
			t.Errorf("death %d is followed by a pause of %v, want %v", i+1, got, death.pause)
		}
	}
}
