package checkpoint

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// A shop has the window revenue and the join settle, and is edited by each test.
type shop struct {
	windows, orders, payments State
	order                     []Field
}

func newShop() shop {
	payments := State{
		Name: "joined payment", Type: "int8", Key: []Field{{Name: "matched", Type: "bool"}}, Role: RoleJoined,
		Grouping: "fields(id)", Shape: "within 10m", TimedBy: "at", Input: 2,
	}
	orders := payments
	orders.Name, orders.Type, orders.Input = "joined order", ".Order", 1
	return shop{orders: orders, payments: payments, order: []Field{{Name: "id", Type: "int8"}}, windows: State{
		Name: "windows", Type: "*.Order", Key: []Field{{Name: "first", Type: "time"}, {Name: "last", Type: "time"}, {Name: "user", Type: "int8"}}, Role: RoleWindows,
		Shape: "tumbling 5m", Aggregates: "opener first", TimedBy: "at",
	}}
}

func (s shop) schema(tasks int) Schema {
	return Schema{
		Types:      []NamedType{{Name: "Order", Kind: Struct, Fields: s.order}},
		Components: []Component{{Name: "revenue", Tasks: tasks, States: []State{s.windows}}, {Name: "settle", Tasks: tasks, States: []State{s.orders, s.payments}}},
	}
}

func shopSections() []Section {
	return []Section{
		{Keyed, "revenue", 1, "windows", 1, append(make([]byte, 26), "u\x01a"...)},
		{Keyed, "settle", 0, "joined order", 2, []byte("\x01b\x00c")},
	}
}

const (
	openWindows = "window revenue has open windows"
	windowCure  = "; keep window revenue as it was, with any new version beside it under another name, or drop all of it with -drop-state revenue"
	heldOrders  = "input order of join settle holds 2 tuples"
	joinCure    = "; keep join settle as it was, with any new version beside it under another name, or drop all of it with -drop-state settle.order"
)

func TestAWindowOrAJoinChangesOnlyWhileItStoresNothing(t *testing.T) {
	for want, edit := range map[string]func(*shop){
		openWindows + ": its shape was `tumbling 5m`, and is now `session 5m`" + windowCure: func(s *shop) { s.windows.Shape = "session 5m" },
		openWindows + ": its aggregates were `opener first`, and are now `opener first; n count`" + windowCure: func(s *shop) {
			s.windows.Aggregates, s.windows.Type = "opener first; n count", "int64"
		},
		openWindows + ": its aggregates were `opener first`, and are now none" + windowCure:                  func(s *shop) { s.windows.Aggregates = "" },
		openWindows + ": it was grouped `by fields(user)`, and is now `by fields(shop)`" + windowCure:        func(s *shop) { s.windows.Key[2].Name = "shop" },
		openWindows + ": it was grouped `by fields(user)`, and is now `by global`" + windowCure:              func(s *shop) { s.windows.Key = s.windows.Key[:2] },
		openWindows + ", at key user: the type was int8, and is now string" + windowCure:                     func(s *shop) { s.windows.Key[2].Type = "string" },
		openWindows + ": it was timed by `at`, and is now timed by `paid`" + windowCure:                      func(s *shop) { s.windows.TimedBy = "paid" },
		openWindows + ": it was removed or renamed; put it back, or drop all of it with -drop-state revenue": func(s *shop) { s.windows.Role = "" },

		heldOrders + ": its shape was `within 10m`, and is now `within -1m to 10m`" + joinCure: func(s *shop) {
			s.orders.Shape, s.payments.Shape = "within -1m to 10m", "within -1m to 10m"
		},
		heldOrders + ": it was grouped `by fields(id)`, and is now `by fields(cart)`" + joinCure:                                                                                  func(s *shop) { s.orders.Grouping = "fields(cart)" },
		heldOrders + ": it was timed by `at`, and is now timed as the result of a window or a join" + joinCure:                                                                    func(s *shop) { s.orders.TimedBy = "" },
		heldOrders + ": the two inputs have changed places, which turns `within 10m` around" + joinCure:                                                                           func(s *shop) { s.orders.Input, s.payments.Input = 2, 1 },
		heldOrders + ": it or the join was removed or renamed; if it or its stream has a new name, end its line with `as order`, or drop all of it with -drop-state settle.order": func(s *shop) { s.orders.Name = "joined sale" },

		openWindows + ", at windows.id: the type was int8, and is now bool; keep window revenue as it was, with any new version beside it under another name, " +
			"or drop just that with -drop-state revenue.windows.id\n" +
			heldOrders + ": it depends on `id`, where the type was int8, and is now bool" + joinCure: func(s *shop) { s.order[0].Type = "bool" },
	} {
		edited := newShop()
		edit(&edited)
		c := &Checkpoint{Manifest: Manifest{Schema: newShop().schema(2)}, Sections: shopSections()}
		must(t, c.validate())
		if err := c.migrate(edited.schema(2)); err == nil || err.Error() != want {
			t.Errorf("got:\n%v\nwant:\n%s", err, want)
		}
		must(t, new(*c).migrate(edited.schema(2), suggestedNames(want)...))
		c.Sections = nil
		must(t, c.migrate(edited.schema(2)))
	}
}

func TestWindowsAndJoinsGetNewFieldsAndTasks(t *testing.T) {
	grown := newShop()
	grown.order = append(grown.order, Field{Name: "paid", Type: "bool"})
	c := &Checkpoint{Manifest: Manifest{Schema: newShop().schema(2)}, Sections: shopSections()}
	must(t, c.migrate(grown.schema(5)))
	want := shopSections()
	want[0].Data, want[1].Data = append(want[0].Data, 0), []byte("\x01b\x00\x00c\x00")
	if diff := cmp.Diff(want, c.Sections); diff != "" {
		t.Errorf("sections (-want +got):\n%s", diff)
	}
}

func TestTheInputsOfATumblingJoinMayChangePlaces(t *testing.T) {
	s := newShop()
	s.orders.Shape, s.payments.Shape = "tumbling 1m", "tumbling 1m"
	c := &Checkpoint{Manifest: Manifest{Schema: s.schema(2)}, Sections: shopSections()}
	s.orders.Input, s.payments.Input = 2, 1
	must(t, c.migrate(s.schema(2)))
}

func TestTheKeysOfWindowsAndJoinsMustStartAsTheirRolesSay(t *testing.T) {
	for want, edit := range map[string]func(*shop){
		"does not start with two times": func(s *shop) { s.windows.Key = slices.Delete(s.windows.Key, 0, 2) },
		"whether they are matched":      func(s *shop) { s.orders.Key = nil },
	} {
		s := newShop()
		edit(&s)
		_, err := s.schema(1).Resolve()
		wantError(t, err, want)
	}
}

func TestStoredFormOfWindowsAndJoins(t *testing.T) {
	got, err := json.Marshal([]State{newShop().windows, newShop().orders})
	want := strings.ReplaceAll(`[{"name":"windows","type":"*.Order",
"key":[{"name":"first","type":"time"},{"name":"last","type":"time"},{"name":"user","type":"int8"}],
"role":"windows","shape":"tumbling 5m","aggregates":"opener first","timedBy":"at"},
{"name":"joined order","type":".Order","key":[{"name":"matched","type":"bool"}],
"role":"joined","grouping":"fields(id)","shape":"within 10m","timedBy":"at","input":1}]`, "\n", "")
	if err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}
