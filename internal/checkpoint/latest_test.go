package checkpoint

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// eachDamage calls check with the file cut at each length, with a bit flipped in
// each byte, longer, and missing. Then it puts the file back.
func eachDamage(t *testing.T, path string, check func()) {
	t.Helper()
	sound, err := os.ReadFile(path)
	must(t, err)
	try := func(data []byte) {
		must(t, os.WriteFile(path, data, 0o666))
		check()
	}
	for i := range sound {
		try(sound[:i])
		sound[i] ^= 1 << (i % 8)
		try(sound)
		sound[i] ^= 1 << (i % 8)
	}
	try(append(sound, 0))
	must(t, os.Remove(path))
	check()
	must(t, os.WriteFile(path, sound, 0o666))
}

func filesOf(t *testing.T, f *Folder, id uint64) []string {
	t.Helper()
	entries, err := os.ReadDir(f.path(id, ""))
	if err != nil || len(entries) != 3 {
		t.Fatalf("checkpoint %d has the files %v: %v", id, entries, err)
	}
	var paths []string
	for _, entry := range entries {
		paths = append(paths, f.path(id, entry.Name()))
	}
	return paths
}

func TestDamageToEachFile(t *testing.T) {
	fallsBack, hooked, alone := folderWith(t, 2, false), folderWith(t, 2, true), folderWith(t, 1, false)
	for _, path := range filesOf(t, fallsBack, 2) {
		eachDamage(t, path, func() { wantStart(t, fallsBack, start{id: 1, nextID: 3, warned: true}) })
	}
	for _, path := range filesOf(t, hooked, 2) {
		eachDamage(t, path, func() {
			_, err := latest(t, hooked)
			wantError(t, err, "damaged", "checkpoint 2", "commit hook")
		})
	}
	for _, path := range filesOf(t, alone, 1) {
		eachDamage(t, path, func() {
			_, err := latest(t, alone)
			wantError(t, err, "every checkpoint in "+alone.dir+" is damaged", "backup")
		})
	}
	for _, path := range append(filesOf(t, hooked, 1), filepath.Join(hooked.dir, pointerName)) {
		eachDamage(t, path, func() { wantStart(t, hooked, start{id: 2, nextID: 3}) })
	}
}

func TestDeletedCheckpoints(t *testing.T) {
	f := folderWith(t, 3, false)
	must(t, os.RemoveAll(f.path(3, "")))
	wantStart(t, f, start{id: 2, nextID: 4, warned: true})
	must(t, os.Truncate(f.path(2, manifestName), 5))
	before := readTree(t, f.dir)
	wantStart(t, f, start{id: 1, nextID: 4, warned: true})
	if !maps.Equal(before, readTree(t, f.dir)) {
		t.Error("Latest changed the files")
	}

	must(t, errors.Join(os.RemoveAll(f.path(1, "")), os.RemoveAll(f.path(2, ""))))
	_, err := latest(t, f)
	wantError(t, err, "checkpoint 3: its manifest is missing")
	must(t, os.Truncate(filepath.Join(f.dir, pointerName), 0))
	_, err = latest(t, f)
	wantError(t, err, "they are missing", "topoc.latest is damaged")
}

func TestAdviceOfARefusalWorks(t *testing.T) {
	f := folderWith(t, 1, false)
	must(t, save(t.Context(), f, Manifest{ID: 2, CommitHooks: true}))
	must(t, os.Remove(filesOf(t, f, 2)[1]))
	_, err := latest(t, f)
	wantError(t, err, "commit hook", "remove checkpoint-0000000002 and topoc.latest")
	must(t, errors.Join(os.RemoveAll(f.path(2, "")), os.Remove(filepath.Join(f.dir, pointerName))))
	wantStart(t, f, start{id: 1, nextID: 2})
}

func TestFilesOfAnotherCheckpointAreDamage(t *testing.T) {
	for i := range 3 {
		f := folderWith(t, 2, false)
		data, err := os.ReadFile(filesOf(t, f, 1)[i])
		must(t, err)
		must(t, os.WriteFile(filesOf(t, f, 2)[i], data, 0o666))
		wantStart(t, f, start{id: 1, nextID: 3, warned: true})
	}
}

func TestNewerFormatIsNotDamage(t *testing.T) {
	for name, m := range map[string]magic{pointerName: pointerMagic, dirName(2) + "/" + manifestName: manifestMagic} {
		f := folderWith(t, 2, false)
		must(t, os.WriteFile(filepath.Join(f.dir, name), append(header(m, 3), "anything"...), 0o666))
		_, err := latest(t, f)
		wantError(t, err, "checkpoint format 3", "newer")
	}
}

type unreadable struct {
	osFiles
	prefix string
}

func (u unreadable) ReadFile(path string, _ []byte) ([]byte, error) {
	if strings.HasPrefix(path, u.prefix) {
		return nil, fs.ErrPermission
	}
	return os.ReadFile(path)
}

func TestReadErrorIsNotDamage(t *testing.T) {
	f := folderWith(t, 2, false)
	for _, path := range append(filesOf(t, f, 2), filepath.Join(f.dir, pointerName)) {
		f.files = unreadable{prefix: path}
		if _, err := latest(t, f); !errors.Is(err, fs.ErrPermission) || errors.Is(err, ErrDamaged) {
			t.Errorf("%s: got error %v", path, err)
		}
	}
}

func TestSectionsMustFitTheSchema(t *testing.T) {
	value := Section{Kind: Value, Component: "c", State: "v", Data: []byte{1}}
	for name, sections := range map[string][]Section{
		"unknown component": {{Kind: Ended, Component: "x"}},
		"task too high":     {{Kind: Ended, Component: "c", Task: 2}},
		"negative task":     {{Kind: Ended, Component: "c", Task: -1}},
		"undeclared state":  {{Kind: Value, Component: "c", State: "x"}},
		"keyed as a value":  {{Kind: Value, Component: "c", State: "k"}},
		"value as keyed":    {{Kind: Keyed, Component: "c", State: "v"}},
		"too many keys":     {{Kind: Keyed, Component: "c", State: "k", Count: 1 << 30, Data: []byte{1, 2}}},
		"two values":        {value, value},
		"not JSON":          {{Kind: Connector, Component: "c", State: "x", Data: []byte("{")}},
		"unknown kind":      {{Kind: 9, Component: "c"}},
	} {
		t.Run(name, func(t *testing.T) {
			f := open(t, t.TempDir())
			part, err := WritePart(t.Context(), f, 1, 0, sections)
			must(t, err)
			_, err = Load(t.Context(), f, Manifest{ID: 1, Schema: smallSchema, Parts: []Part{part}})
			wantDamage(t, err)
		})
	}
}
