package checkpoint

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var (
	symbolKey = []Field{{Name: "symbol", Type: "int8"}}
	originKey = []Field{{Name: "origin", Type: "*string"}}

	quietTimer    = State{Name: "timer quiet", Type: "time", Key: symbolKey, Role: RoleTimer}
	lastPrice     = State{Name: "price", Type: "int8", Key: symbolKey}
	priceRenewals = State{Name: "ttl price", Type: "time", Key: symbolKey, Role: RoleRenewals}
	heldPrices    = State{Name: "held Price", Type: ".Price", Key: originKey, Role: RoleHeld, Grouping: "fields"}

	keyAndTime = append([]byte{7}, make([]byte, 13)...)
)

// watch returns a schema whose one bolt has the states and lastPrice, and whose stream Price has those fields.
func watch(tasks int, price []Field, states ...State) Schema {
	return Schema{Types: []NamedType{{Name: "Price", Kind: Struct, Fields: price}}, Components: []Component{{Name: "watch", Tasks: tasks, States: append(states, lastPrice)}}}
}

func watchSections() []Section {
	return []Section{
		{Keyed, "watch", 0, "timer quiet", 1, keyAndTime},
		{Keyed, "watch", 1, "timer quiet", 1, keyAndTime},
		{Keyed, "watch", 0, "held Price", 3, []byte("\x01\x01a1\x002\x01\x003")},
		{Connector, "watch", 0, EventTime, 0, []byte(`{"watermark": -9223372036854775808}`)},
		{Keyed, "watch", 0, "ttl price", 1, keyAndTime},
	}
}

func rekeyed(s State) State {
	s.Key = []Field{{Name: "symbol", Type: "string"}}
	return s
}

func TestAnEmptyStateWithARoleMayChangeFreely(t *testing.T) {
	for _, to := range []Schema{watch(1, nil), watch(3, nil, rekeyed(quietTimer), rekeyed(priceRenewals), heldPrices)} {
		c := &Checkpoint{Manifest: Manifest{Schema: watch(2, symbolKey, quietTimer, priceRenewals, heldPrices)}}
		must(t, c.migrate(to))
	}
}

func TestRenewalsAreDroppedWhereTheyCannotBeKept(t *testing.T) {
	for _, to := range []Schema{watch(2, symbolKey, quietTimer, heldPrices), watch(2, symbolKey, quietTimer, heldPrices, rekeyed(priceRenewals))} {
		c := &Checkpoint{Manifest: Manifest{Schema: watch(2, symbolKey, quietTimer, priceRenewals, heldPrices)}, Sections: watchSections()}
		must(t, c.validate())
		must(t, c.migrate(to))
		if diff := cmp.Diff(watchSections()[:4], c.Sections); diff != "" {
			t.Errorf("sections (-want +got):\n%s", diff)
		}
	}
}

func TestHeldTuplesGetNewFields(t *testing.T) {
	c := &Checkpoint{Manifest: Manifest{Schema: watch(2, symbolKey, quietTimer, priceRenewals, heldPrices)}, Sections: watchSections()}
	regrouped := heldPrices
	regrouped.Grouping = "all"
	must(t, c.migrate(watch(5, []Field{symbolKey[0], {Name: "open", Type: "bool"}}, quietTimer, priceRenewals, regrouped)))
	want := watchSections()
	want[2].Data = []byte("\x01\x01a1\x00\x002\x00\x01\x003\x00")
	if diff := cmp.Diff(want, c.Sections); diff != "" {
		t.Errorf("sections (-want +got):\n%s", diff)
	}
}

func TestPendingTimersAndHeldTuplesAreRefusedByName(t *testing.T) {
	for want, to := range map[string]Schema{
		"timer quiet of watch has 2 pending: it was removed or renamed, or goes by another kind of time; put it back, or drop all of it with -drop-state watch.quiet\n" +
			"input Price of watch holds 3 tuples: it was removed or renamed, or is no longer ordered; put it back, or drop all of it with -drop-state watch.Price": watch(2, nil),
		"timer quiet of watch has 2 pending, at key symbol: the type was int8, and is now string; undo that change, or drop all of it with -drop-state watch.quiet\n" +
			"input Price of watch holds 3 tuples, at Price: field symbol of Price was removed or renamed; put it back, or drop just that with -drop-state watch.Price.symbol": watch(2, nil, rekeyed(quietTimer), heldPrices),
	} {
		c := &Checkpoint{Manifest: Manifest{Schema: watch(2, symbolKey, quietTimer, priceRenewals, heldPrices)}, Sections: watchSections()}
		if err := c.migrate(to); err == nil || err.Error() != want {
			t.Errorf("got:\n%v\nwant:\n%s", err, want)
		}
		must(t, c.migrate(to, suggestedNames(want)...))
	}
}

func TestHeldTuplesOfADirectInputKeepItsParallelism(t *testing.T) {
	direct := heldPrices
	direct.Grouping = "direct"
	c := &Checkpoint{Manifest: Manifest{Schema: watch(2, symbolKey, direct)}, Sections: watchSections()[2:3]}
	wantError(t, c.migrate(watch(3, symbolKey, direct)), "it is a direct input, so the parallelism must stay 2, and is now 3", "-drop-state watch.Price")
}

func TestOriginsFollowRenamedComponents(t *testing.T) {
	from := watch(1, symbolKey, heldPrices)
	to := watch(1, symbolKey, heldPrices)
	for _, name := range []string{"src", "sort", "relay"} {
		from.Components = append(from.Components, Component{Name: name, Tasks: 1})
		to.Components = append(to.Components, Component{Name: name + "2", Was: name, Tasks: 1})
	}
	entry := func(origin string) []byte { return append([]byte{1, byte(len(origin))}, origin+"p"...) }
	for stored, want := range map[string]string{
		"":                                     "",
		"\x00relay":                            "\x00relay2",
		"\x00other":                            "\x00other",
		"src\x00src\x00relay\x00\x00relay":     "src2\x00src\x00relay\x00\x00relay2", // a split and a connector are no components
		"src\x00a\x00\x00\xffsort\x00\x00sort": "src2\x00a\x00\x00\xffsort2\x00\x00sort2",
		"src\x00a\x00\x001234567\x00\x01":      "src2\x00a\x00\x001234567\x00\x01",
	} {
		c := &Checkpoint{Manifest: Manifest{Schema: from}, Sections: []Section{{Keyed, "watch", 0, "held Price", 2, append(entry(stored), 0, 'q')}}}
		must(t, c.migrate(to))
		if got := c.Sections[0].Data; string(got) != string(entry(want))+"\x00q" {
			t.Errorf("%q became %q, want %q", stored, got, want)
		}
	}
}

func TestHeldTuplesMustHaveAnOrigin(t *testing.T) {
	_, err := watch(1, nil, rekeyed(heldPrices)).Resolve()
	wantError(t, err, "does not start with their origin")
}

func TestARoleIsStoredOnlyWhereThereIsOne(t *testing.T) {
	got, err := json.Marshal([]State{{Name: "n", Type: "int8"}, heldPrices})
	const want = `[{"name":"n","type":"int8"},` +
		`{"name":"held Price","type":".Price","key":[{"name":"origin","type":"*string"}],"role":"held","grouping":"fields"}]`
	if err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestHeldTuplesAreReadByRangeOnlyIfNoneCanMove(t *testing.T) {
	for _, c := range []struct {
		stored, now string
		tasks       int
		value       *Type
		want        bool
	}{
		{"fields(id)", "fields(id)", 2, &Type{Kind: String}, true},
		{"fields(id)", "fields(id)", 3, &Type{Kind: String}, false},
		{"fields(id)", "fields(cart)", 2, &Type{Kind: String}, false},
		{"fields", "fields(id)", 2, &Type{Kind: String}, false},
		{"fields(id)", "fields(id)", 2, &Type{Kind: Custom}, false},
		{"shuffle", "shuffle", 2, &Type{Kind: Custom}, true},
		{"partial_key", "partial_key", 2, &Type{Kind: String}, false},
		{"global", "all", 2, &Type{Kind: String}, false},
	} {
		s := StoredState{tasks: 2, layout: Layout{State: HeldState("Price", "Price", c.stored), Value: c.value}}
		if got := s.IsDealtByRange(c.tasks, c.now); got != c.want {
			t.Errorf("%s with 2 tasks, and now %s with %d: got %t", c.stored, c.now, c.tasks, got)
		}
	}
}
