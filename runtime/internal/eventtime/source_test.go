package eventtime

import (
	"math/rand/v2"
	"testing"
	"time"
)

// A modelSplit is a split by the definitions, with nothing put off.
type modelSplit struct {
	real                     *Split
	newest, floor            int64
	caughtUp, idle, finished bool
	quiet                    time.Duration
}

func TestSourceAgreesWithTheDefinitions(t *testing.T) {
	const lag, idleAfter = 5, 40
	for seed := range uint64(50) {
		r, s := rand.New(rand.NewPCG(seed, 3)), NewSource(lag, Beginning)
		splits, followed := make([]*modelSplit, 1+r.IntN(9)), Beginning
		for i := range splits {
			splits[i] = &modelSplit{real: s.NewSplit(Beginning, Beginning), newest: Beginning, floor: Beginning, finished: true}
		}
		watermark := func(m *modelSplit) int64 { return max(Before(m.newest, lag), m.floor) }
		for now := range int64(1500) {
			switch m := splits[r.IntN(len(splits))]; r.IntN(12) {
			case 0:
				if s.Resume(m.real, now-60); m.finished && now-60 > watermark(m) {
					m.floor = now - 60
				}
				m.finished = false
			case 1:
				if r.IntN(4) == 0 {
					s.Finish(m.real)
					m.finished, m.caughtUp, m.idle = true, false, false
				}
			case 2, 3, 4:
				is := r.IntN(5) > 0
				s.SetCaughtUp(m.real, is)
				m.caughtUp, m.idle = is && !m.finished, m.idle && is
			case 5:
				if at := now - r.Int64N(30); !m.caughtUp && !m.finished && at >= watermark(m) {
					s.Observe(m.real, at)
					s.EndQuiet(m.real)
					m.newest, m.quiet = max(m.newest, at), 0
				}
			default:
				s.Pass(3)
				s.MarkIdle(idleAfter)
				s.Follow(now - 20)
				for _, m := range splits {
					if m.caughtUp {
						m.quiet += 3
					}
					if m.idle = m.caughtUp && m.quiet >= idleAfter; m.idle {
						m.newest, followed = max(m.newest, now-20), now-20
					}
				}
			}

			but := splits[r.IntN(len(splits))]
			least, leastBut, active, behind := End, End, End, End
			for _, m := range splits {
				if s.WatermarkOf(m.real) != watermark(m) || m.real.IsIdle() != m.idle || s.Newest() < max(m.newest, followed) {
					t.Fatalf("seed %d, step %d: split %+v, want %+v", seed, now, *m.real, *m)
				}
				for sum, counts := range map[*int64]bool{&least: true, &leastBut: m != but, &active: !m.idle, &behind: !m.caughtUp} {
					if counts && !m.finished {
						*sum = min(*sum, watermark(m))
					}
				}
			}
			slowest := End
			if split := s.Slowest(); split != nil {
				slowest = s.WatermarkOf(split)
			}
			got := [...]int64{s.LeastBut(nil), slowest, s.LeastBut(but.real), s.Rank(true), s.Rank(false)}
			if want := [...]int64{least, least, leastBut, active, behind}; got != want {
				t.Fatalf("seed %d, step %d: got %v, want %v", seed, now, got, want)
			}
		}
	}
}

func TestPacemaker(t *testing.T) {
	const second = int64(time.Second)
	var p Pacemaker
	for _, step := range []struct {
		about                     string
		active, newest, now, want int64
		untilCaughtUp             bool
	}{
		{about: "the slowest active split leads", active: 10 * second, newest: 50 * second, now: 1000, want: 10 * second},
		{about: "with none, the greatest time does", active: End, newest: 50 * second, now: 1010, want: 50 * second},
		{about: "and then the clock", active: End, newest: 50 * second, now: 1015, want: 55 * second},
		{about: "another task that follows the clock adds nothing", active: End, newest: 56 * second, now: 1016, want: 56 * second},
		{about: "nor at the next step", active: End, newest: 56 * second, now: 1017, want: 57 * second},
		{about: "a split is active again", active: 60 * second, newest: 60 * second, now: 1100, want: 60 * second},
		{about: "the time meanwhile does not count", active: End, newest: 60 * second, now: 1200, want: 60 * second},
		{about: "a job that stops when caught up stands still", active: End, newest: 60 * second, now: 1300, want: 60 * second, untilCaughtUp: true},
		{about: "never past the present", active: End, newest: 5000 * second, now: 1400, want: 1400 * second},
	} {
		if got := p.Newest(Summary{SlowestActive: step.active, Newest: step.newest}, time.Unix(step.now, 0), !step.untilCaughtUp); got != step.want {
			t.Errorf("%s: got %v, want %v", step.about, time.Duration(got), time.Duration(step.want))
		}
	}
	if got := new(Pacemaker).Newest(Nobody, time.Unix(1, 0), true); got != Beginning {
		t.Errorf("with no tuple ever, time has gone to %d", got)
	}
}

func TestTrailLooksBackByMarks(t *testing.T) {
	var trail Trail
	for at := range int64(trailMarks - 1) {
		if trail.Mark(at); trail.Far() != Beginning {
			t.Fatalf("far ahead after %d marks", at+1)
		}
	}
	trail.Mark(10)
	trail.Mark(11)
	if trail.Far() != 1 || trail.Near() != 3 {
		t.Errorf("far is %d and near %d, want 1 and 3", trail.Far(), trail.Near())
	}
}
