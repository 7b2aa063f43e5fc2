// Package carts is the topology that the runtime's examples of event time use.
package carts

//go:generate go tool topoc generate

import (
	"context"
	"time"

	"github.com/topoc-dev/topoc/runtime/topo"
)

// Clicks implements the spout. An example embeds it, and adds the bolt.
type Clicks struct{}

// NewClicks emits clicks by ann at 10:00, 10:05 and 10:30, and by bo at 10:02.
func (Clicks) NewClicks(t *ClicksTask) (topo.Spout, error) {
	return topo.SpoutFunc(func(context.Context) error {
		click := func(user string, minute int) {
			t.Out.Click.Emit(Click{User: user, At: time.Date(2030, 1, 1, 10, minute, 0, 0, time.UTC)})
		}
		click("ann", 0)
		click("bo", 2)
		click("ann", 5)
		click("ann", 30)
		return topo.ErrDone
	}), nil
}
