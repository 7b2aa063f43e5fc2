package joined

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/e2e/mesh"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func TestCheckpointsOfWindowsAndJoinsWriteWhatHasChanged(t *testing.T) {
	const users, early = 2000, 100
	orders := func(from, to, seconds int) (events []event) {
		for user := from; user < to; user++ {
			events = append(events, order(fmt.Sprint("user", user), int64(user+seconds), seconds))
		}
		return events
	}
	// In turn, a few users order again, a few pay for their first time, and a few are new.
	few := func(turn, seconds int) []event {
		from := early + 10*turn
		events := append(orders(from, from+3, seconds), orders(users+from, users+from+3, seconds)...)
		return append(events, payment(fmt.Sprint("user", from+2), seconds), payment(fmt.Sprint("user", from+3), seconds))
	}
	// After 61s the tumbling windows have closed, and only the early users have left the sessions and the join settle.
	input := [][]event{append(orders(0, early, 1), orders(early, users, 50)...), few(0, 51), few(1, 52), few(2, 53), few(3, 62), few(4, 63), few(0, 64)}
	tasks := func(n int) (options []topo.Option) {
		for _, name := range []string{"revenue", "visits", "settle", "batch"} {
			options = append(options, topo.Parallelism(name, n))
		}
		return options
	}
	synctest.Test(t, func(t *testing.T) {
		plain := &job{t: t, events: make(chan event)}
		plain.start(plain.first())
		for _, events := range input {
			plain.send(events...)
		}
		plain.finish()

		workers := mesh.WithStore(t, 3)
		store, j := workers.Meter(), &job{t: t, place: onMesh(t, workers), events: make(chan event)}
		checkpoint := func(events []event) (written int64) {
			store.Written.Store(0)
			j.send(events...)
			time.Sleep(time.Hour)
			settle()
			return store.Written.Load()
		}
		j.start(j.first(), tasks(3)...)
		whole := checkpoint(input[0])
		checkpoint(nil) // moves what is too large to repeat out of the parts
		checkpoint(nil)
		if written := checkpoint(input[1]); written == 0 || written > whole/50 {
			t.Errorf("a few changes to %d bytes took %d", whole, written)
		}
		j.stop()

		j.start(j.first(), tasks(3)...)
		if read := store.Read.Load(); read < whole*9/10 || read > whole*11/10 {
			t.Errorf("three workers read %d bytes of %d", read, whole)
		}
		if written := checkpoint(input[2]); written > whole/3 { // which the joins are
			t.Errorf("after a restart, a few changes to %d bytes took %d", whole, written)
		}
		for i, n := range []int{5, 2} {
			j.stop()
			j.start(j.first(), tasks(n)...)
			checkpoint(input[3+2*i])
			checkpoint(input[4+2*i])
		}
		j.stop()
		j.start(j.first(), tasks(4)...)
		j.finish()
		j.want("", plain.results...)
	})
}
