package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/topoc-dev/topoc/internal/compile"
)

func TestFailedUpdateChangesNothing(t *testing.T) {
	for step, doomed := range map[string]string{"staging": "missing/x.go", "renaming": "folder"} {
		t.Run(step, func(t *testing.T) {
			t.Chdir(t.TempDir())
			want := map[string]string{"changed.go": "old", "orphan.go": "orphan"}
			for name, text := range want {
				if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
					t.Fatal(err)
				}
			}
			if err := os.Mkdir("folder", 0o777); err != nil {
				t.Fatal(err)
			}

			err := update([]compile.File{
				{Path: "changed.go", Old: []byte("old"), New: []byte("new")},
				{Path: "created.go", New: []byte("new")},
				{Path: "orphan.go", Old: []byte("orphan")},
				{Path: doomed, New: []byte("new")},
			})
			if err == nil {
				t.Fatal("the update succeeded")
			}

			got := map[string]string{}
			names, _ := filepath.Glob("*")
			for _, name := range names {
				if data, err := os.ReadFile(name); err == nil {
					got[name] = string(data)
				}
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("files (-before +after):\n%s", diff)
			}
		})
	}
}
