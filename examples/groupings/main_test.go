package main

import (
	"slices"
	"strings"
	"testing"
)

func TestTable(t *testing.T) {
	var out strings.Builder
	if err := run(t.Context(), &out); err != nil {
		t.Fatal(err)
	}
	rows := map[string][]string{} // a grouping's visits, by task
	for _, line := range strings.Split(strings.TrimSpace(out.String()), "\n")[3:] {
		cells := strings.Fields(line)
		rows[cells[0]] = append(rows[cells[0]], strings.Join(cells[3:], " "))
	}
	const everything = "a1 a2 b3 a4 c5 a6 d7 a8 b9"
	for grouping, want := range map[string][]string{
		"all":         {everything, everything, everything},
		"global":      {everything},
		"none":        {everything},
		"custom":      {"a2 a4 a6 a8", "a1 b3 c5 d7 b9"},
		"direct":      {"a1 a2 b3", "a4 c5 a6", "d7 a8 b9"},
		"fields":      {"d7", "b3 c5 b9", "a1 a2 a4 a6 a8"},
		"partial_key": {"a2 a6 d7", "b3 c5 b9", "a1 a4 a8"},
	} {
		if !slices.Equal(rows[grouping], want) {
			t.Errorf("%s: got %q, want %q", grouping, rows[grouping], want)
		}
	}
	for _, visits := range rows["shuffle"] {
		if len(strings.Fields(visits)) != 3 {
			t.Errorf("shuffle: got %q", rows["shuffle"])
		}
	}
	if local := rows["local_or_shuffle"]; local[0] != "-" || local[2] != "-" {
		t.Errorf("local_or_shuffle left the spout's worker: %q", local)
	}
}
