package remote

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/link"
)

func (p *pair) OnWatermark(at, greatest int64) {
	p.note(fmt.Sprint("watermark ", at, " of ", greatest))
}
func (p *pair) OnOrigin(origin string) { p.note("from " + origin) }

func TestTimeKeepsItsPlaceAcrossWorkers(t *testing.T) {
	for _, bySender := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			slot := new(link.WatermarkSlot)
			slot.Greatest.Set(99)
			p := newTimedPair(bySender, slot)
			p.cost = time.Second
			p.start(t)
			p.barriers.SetOrigin("a")
			p.send("one")
			p.barriers.SetOrigin("b")
			p.send("two")
			slot.Set(-3)
			p.barriers.PlaceBarrier(link.Barrier{Round: 1})
			slot.Set(4)
			time.Sleep(time.Minute)
			want := []string{"from a", "one", "from b", "two", "watermark -3 of 99", "round1", "watermark 4 of 99"}
			if got := p.seen(); !slices.Equal(got, want) {
				t.Errorf("got  %q\nwant %q", got, want)
			}
		})
	}
}

func TestTimeOnAnUntimedLinkIsDamage(t *testing.T) {
	for _, message := range [][]byte{appendWatermark(nil, linkID, 1, 2), appendOrigin(nil, linkID, "a"), appendWatermark(nil, linkID+1, 1, 2)} {
		if err := newPair(false).peers[1].Receive(message); !errors.Is(err, ErrDamagedMessage) {
			t.Errorf("%x gave %v", message, err)
		}
	}
}
