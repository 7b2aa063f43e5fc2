package joined

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/topoc-dev/topoc/runtime/topotest"
)

func TestAJoinRunsAloneInAHarness(t *testing.T) {
	task := topotest.Start(t, NewJoins(joinsApp{}), "later")
	answered, ignored, answer := Ask{1, "a", at(0)}, Ask{2, "b", at(0)}, Reply{3, "a", at(2)}
	must(t, topotest.Send(task, answered, ignored))
	must(t, topotest.Send(task, answer))
	must(t, task.Advance(at(5)))
	if diff := cmp.Diff([]Later{{&answered, &answer}, {&ignored, nil}}, topotest.Emitted[Later](task)); diff != "" {
		t.Errorf("the results (-want +got):\n%s", diff)
	}
}
