package inlining

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// mayCall lists the functions that run for each tuple, with all that each may
// call by name. Anything else that they use has to be inlined.
var mayCall = map[string][]string{
	"engine.(*Emitter).open.func2":    {"engine.(*spout).lockFor"},
	"engine.(*Emitter).routes.func1":  {},
	"engine.(*edge).toOne.func1":      {nextBatch, answer, send, "engine.(*permutationTable).pickFromNewRun"},
	"engine.(*edge).flat.func1":       {"engine.(*edge).pushInNewRun", "engine.(*edge).push", "engine.(*edge).announce"},
	"engine.(*edge).measured.func1":   {nextBatch, answer},
	"engine.(*edge).partialKey.func1": {send},
	"engine.(*edge).all.func1":        {send},
	"engine.(*edge).custom.func2":     {send},
	"engine.(*edge).call.func2":       {fail},
	"engine.(*edge).callFused":        {fail},
	"inlining.(*App).NewRelay.func1":  {answer, "engine.(*edge).callFused"}, // Emit and its lanes
	send:                              {"engine.(*copier).copy", "link.(*Outlet).Push", "remote.(*EncodingOutlet).Push"},
	"link.(*Outlet).Push":             {nextBatch, answer},
	"engine.(*copier).roundTrip":      {},

	"engine.(*subscriber).Consume": {fail},
	"engine.WithKey.func2":         {},
	"engine.(*Value).Set":          {"engine.(*spout).lockFor", "engine.(*copier).copy", "engine.(*Task).maySetBroadcast", fail},
	"state.(*Keyed).Current":       {"state.(*Keyed).addCurrent", "state.(*Keyed).renew", "state.(*slabs).sweep", "state.(*changes).touchAnew"},
	"state.(*nativeIndex).Find":    {"state.shortTag"},

	"engine.(*edge).flatOfSource.func1":    {"engine.(*edge).judgeAndEmit", "engine.(*edge).answerAndEmit", "engine.(*edge).announce"},
	"engine.(*edge).flatOfBolt.func1":      {"engine.(*edge).announce"},
	"engine.(*edge).keyed.func1":           {},
	"engine.(*Emitter).timed.func2":        {"engine.(*sourceTime).admit", "engine.(*sourceTime).raise", "engine.(*SplitSet).mark", "engine.(*Emitter).reject"},
	"engine.(*timedLink).Consume":          {fail, "engine.(*orderedInput).add"},
	"engine.(*orderedInput).release.func1": {fail, "engine.(*agenda).approach", "engine.(*orderedInput).enter"},

	"engine.(*combiner).sourceRoute.func1": {"engine.(*sourceTime).raise", "engine.(*combiner).combine"},
	"engine.(*combiner).route.func1":       {"engine.(*copier).copy", "engine.(*combiner).combine"},
	"engine.(*combiner).combine":           {"eventtime.(*Slices).At", "eventtime.(*Table).Get", "engine.(*combiner).begin"},
	"eventtime.(*Table).Get":               {"eventtime.(*Table).add"},
	"eventtime.(*tumbling).Get":            {"eventtime.(*Slices).At", "eventtime.(*Table).Get", "eventtime.(*listLedger).change"},
	"eventtime.(*sliding).Get":             {"eventtime.(*Slices).At", "eventtime.(*Table).Get", "eventtime.(*listLedger).change"},
	"eventtime.(*sessions).Get":            {"eventtime.(*Slices).At", "eventtime.(*Table).Get", "eventtime.(*sessions).outdate"},
	"eventtime.(*Held).Release":            {"eventtime.(*Held).refill", "eventtime.(*heldPages).release", "eventtime.(*heldLedger).delete"},

	"inlining.Sample.AppendBinary":        {},
	"inlining.(*Sample).topocPathsDecode": {"wire.(*Decoder).own"},
}

const (
	nextBatch = "link.(*Outlet).PutInNextBatch"
	answer    = "link.(*SenderState).answer"
	send      = "engine.(*edge).send"
	fail      = "engine.(*failures).fail"
)

func TestATuplesPathIsInlined(t *testing.T) {
	calls := compiledCalls(t)
	for function, allowed := range mayCall {
		callees, compiled := calls[function]
		if !compiled {
			t.Errorf("%s is not among the compiled functions", function)
		}
		for _, callee := range callees {
			if !slices.Contains(allowed, callee) {
				t.Errorf("%s calls %s, which should be inlined; see topoimpl/inline.go", function, callee)
			}
		}
	}
}

var (
	functionLine = regexp.MustCompile(`^(\S.*) STEXT `)
	callLine     = regexp.MustCompile(`\tCALL\t(.*)\(SB\)`)
	typeList     = regexp.MustCompile(`\[[^\[\]]*\]`)
)

// compiledCalls returns the functions of this module that each compiled function calls.
func compiledCalls(t *testing.T) map[string][]string {
	// The linker drops the code in question, so only reading its folders keeps a cached result fresh.
	for _, folder := range []string{"../../engine", "../../eventtime", "../../link", "../../state", "../../../topo", "../../../topoimpl"} {
		if _, err := os.ReadDir(folder); err != nil {
			t.Fatal(err)
		}
	}
	listing, err := exec.CommandContext(t.Context(), "go", "build", "-gcflags=-S", ".").CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, listing)
	}
	calls := map[string][]string{}
	var function string
	for line := range strings.Lines(string(listing)) {
		if m := functionLine.FindStringSubmatch(line); m != nil {
			// Generic code is compiled for shapes. The function for a type only forwards to that.
			if function = ""; strings.Contains(m[1], "go.shape") || !strings.Contains(m[1], "[") {
				function = shortName(m[1])
				calls[function] = slices.Clip(calls[function])
			}
		} else if m := callLine.FindStringSubmatch(line); m != nil && strings.HasPrefix(m[1], "github.com/topoc-dev/") {
			if callee := shortName(m[1]); !slices.Contains(calls[function], callee) {
				calls[function] = append(calls[function], callee)
			}
		}
	}
	return calls
}

// shortName leaves out a symbol's type arguments and the path to its package.
func shortName(symbol string) string {
	for typeList.MatchString(symbol) {
		symbol = typeList.ReplaceAllString(symbol, "")
	}
	return symbol[strings.LastIndex(symbol, "/")+1:]
}
