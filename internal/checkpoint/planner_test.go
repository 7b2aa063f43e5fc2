package checkpoint

import (
	"log/slog"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var suggestedFlag = regexp.MustCompile(`(?m)with -drop-state (\S+)$`)

// suggestedNames returns the names that a refusal gives for -drop-state.
func suggestedNames(refusal string) []string {
	return mapped(suggestedFlag.FindAllStringSubmatch(refusal, -1), func(match []string) string { return match[1] })
}

// logOf returns the levels and messages that a start would log.
func logOf(t *testing.T, m *Migration, unclaimed ...StateID) []string {
	t.Helper()
	var text strings.Builder
	must(t, m.Accept(unclaimed, slog.New(slog.NewTextHandler(&text, nil))))
	return mapped(regexp.MustCompile(`level=(\w+) msg="(.*)"`).FindAllStringSubmatch(text.String(), -1), func(match []string) string { return match[1] + " " + match[2] })
}

func till() *Checkpoint {
	account := State{Name: "acc", Type: "int8", Key: symbolKey}
	return &Checkpoint{
		Manifest: Manifest{Schema: Schema{Components: []Component{
			{Name: "sums", Tasks: 1, States: []State{account, RenewalsState(account, true), quietTimer, {Name: "old", Type: "int8"}}},
			{Name: "write", Tasks: 1},
		}}},
		Sections: []Section{
			{Keyed, "sums", 0, "acc", 1, []byte("k1")},
			{Keyed, "sums", 0, "clock ttl acc", 1, keyAndTime},
			{Keyed, "sums", 0, "timer quiet", 1, keyAndTime},
			{Connector, "sums", 0, EventTime, 0, []byte("{}")},
			{Connector, "sums", 0, "a sink for it's/a.csv", 0, []byte("[]")},
			{Ended, "sums", 0, "", 0, nil},
			{Value, "sums", 0, "old", 0, []byte("2")},
			{Connector, "write", 0, EventTime, 0, []byte("{}")},
			{Connector, "write", 0, "file positions", 0, []byte("[]")},
		},
	}
}

// totals is the schema of till, with new names and without old and write.
func totals(accountType string) Schema {
	account := State{Name: "account", Was: "acc", Type: accountType, Key: symbolKey}
	return Schema{Components: []Component{
		{Name: "totals", Was: "sums", Tasks: 1, States: []State{TimerState("idle", "quiet", false, symbolKey), account, RenewalsState(account, true)}},
		{Name: "sums", Tasks: 2, States: []State{{Name: "acc", Type: "string"}}},
	}}
}

func TestFormerNamesCarryEverythingAndDropsActOnce(t *testing.T) {
	c, to := till(), totals("int16")
	_, err := c.Migration(to, []string{"sums.old"})
	const refusal = "state old of totals: it was removed or renamed; put it back, or drop all of it with -drop-state totals.old\n" +
		"it has state file positions of write, which the topology no longer has; write is gone, so if it is now sums, give that `was write`, or drop it with -drop-state write"
	if err == nil || err.Error() != refusal {
		t.Fatalf("got:\n%v\nwant:\n%s", err, refusal)
	}

	drop := append(suggestedNames(refusal), "totals.account")
	m, err := c.Migration(to, drop)
	must(t, err)
	if source, ok := m.Source(StateID{"sums", "acc"}); ok || !m.Rewrites(StateID{"totals", "account"}) || m.Rewrites(StateID{"totals", "timer idle"}) {
		t.Errorf("the new sums starts from %v, or the wrong states are rewritten", source)
	}
	if diff := cmp.Diff([]string{
		"INFO component sums is renamed to totals",
		"INFO state account of totals: it is renamed from acc",
		"INFO state account of totals, at account: int8 becomes int16",
		"INFO timer idle of totals has 1 pending: it is renamed from quiet",
		"WARN state old of totals: it was removed or renamed; all of it is dropped, as -drop-state totals.old allows",
		"WARN state file positions of write is dropped, as -drop-state write allows",
		"WARN -drop-state totals.account has no effect, since it names nothing that has to be dropped",
	}, logOf(t, m)); diff != "" {
		t.Errorf("log (-want +got):\n%s", diff)
	}

	want := till().Sections[:6]
	for i := range want {
		want[i].Component = "totals"
	}
	want[0].State, want[0].Data, want[1].State, want[2].State = "account", []byte("k1\x00"), "clock ttl account", "timer idle"
	for range 2 {
		must(t, c.migrate(to, drop...))
		if diff := cmp.Diff(want, c.Sections); diff != "" {
			t.Errorf("sections (-want +got):\n%s", diff)
		}
	}
}

func TestAStateThatIsEmptiedLosesItsRenewals(t *testing.T) {
	c := till()
	must(t, c.migrate(totals("string"), "totals", "write.file positions"))
	if got := mapped(c.Sections, func(s Section) string { return s.State }); !cmp.Equal(got, []string{"timer idle", EventTime, "a sink for it's/a.csv", ""}) {
		t.Errorf("kept %q", got)
	}
}

func TestUnclaimedConnectorsAreRefusedUnlessNamed(t *testing.T) {
	sink := StateID{"totals", "a sink for it's/a.csv"}
	m, err := till().Migration(totals("int8"), []string{"totals.old", "write"})
	must(t, err)
	wantError(t, m.Accept([]StateID{sink}, nil), `drop it with -drop-state 'totals.a sink for it'\''s/a.csv'`)

	m, err = till().Migration(totals("int8"), []string{"totals.old", "write", "totals." + sink.State})
	must(t, err)
	if log := logOf(t, m, sink); !strings.HasPrefix(log[len(log)-1], "WARN state a sink for it's/a.csv of totals is dropped") {
		t.Errorf("logged %q", log)
	}
}

func TestValuesAndBroadcast(t *testing.T) {
	schema := func(tasks int, isBroadcast bool) Schema {
		return Schema{Components: []Component{{Name: "c", Tasks: tasks, States: []State{{Name: "s", Type: "int8", Broadcast: isBroadcast}}}}}
	}
	for _, c := range []struct {
		from, to        Schema
		values, refusal string
	}{
		{schema(3, true), schema(5, true), "1", ""},
		{schema(3, true), schema(5, false), "1", ""},
		{schema(1, false), schema(5, true), "1", ""},
		{schema(3, false), schema(5, true), "111", ""},
		{schema(3, false), schema(3, true), "121", "it is now broadcast, but its 3 tasks had different values"},
		{schema(2, false), schema(3, false), "11", "it is not keyed, so the parallelism of c must stay 2, and is now 3"},
	} {
		stored := &Checkpoint{Manifest: Manifest{Schema: c.from}}
		for task, value := range []byte(c.values) {
			stored.Sections = append(stored.Sections, Section{Value, "c", task, "s", 0, []byte{value}})
		}
		want := stored.Sections[:1]
		if c.refusal != "" {
			wantError(t, stored.migrate(c.to), c.refusal, "-drop-state c.s")
			want = nil
		}
		must(t, stored.migrate(c.to, "c.s"))
		if diff := cmp.Diff(want, stored.Sections); diff != "" {
			t.Errorf("from the values %s (-want +got):\n%s", c.values, diff)
		}
	}
}

func TestComponentsAndStatesMayBeAddedAndStatelessOnesRemoved(t *testing.T) {
	value, keyed := State{Name: "v", Type: "bool"}, State{Name: "k", Type: "bool", Key: symbolKey}
	c := &Checkpoint{Manifest: Manifest{Schema: Schema{Topology: "before", Components: []Component{
		{Name: "a", Tasks: 2, States: []State{value}}, {Name: "b", Tasks: 2, States: []State{keyed}}, {Name: "c", Tasks: 2}, {Name: "d", Tasks: 1},
	}}}}
	m, err := c.Migration(Schema{Topology: "after", Components: []Component{
		{Name: "a", Tasks: 2, States: []State{keyed, value}}, {Name: "b", Tasks: 5, States: []State{value, keyed}}, {Name: "c", Tasks: 1}, {Name: "new", Tasks: 1, States: []State{value}},
	}}, nil)
	must(t, err)
	if changes := m.Changes(); len(changes) > 0 {
		t.Errorf("changes: %q", changes)
	}
}
