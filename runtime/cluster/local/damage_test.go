//go:build unix

package local_test

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

const (
	workersDir    = "topoc.workers"
	commitNote    = workersDir + "/topoc.latest"
	streamsDir    = workersDir + "/jetstream/$G/streams/"
	listBlock     = streamsDir + "KV_topoc-latest-local/msgs/1.blk"
	objectsBlock  = streamsDir + "OBJ_topoc-checkpoints-local/msgs/1.blk"
	wayOn         = "move it out of the folder"
	warningMarker = "level=WARN"
)

func (r *run) commits() (ids []int) {
	for _, text := range r.said("commit") {
		id, err := strconv.Atoi(text)
		must(r.t, err)
		ids = append(ids, id)
	}
	return ids
}

// firstCommit is that of the restored checkpoint, which a start repeats.
func (r *run) firstCommit() int { return append(r.commits(), 0)[0] }
func (r *run) lastCommit() int  { return slices.Max(append(r.commits(), 0)) }

// A killedFolder is what a killed parent has left.
type killedFolder struct {
	dir        string
	lastCommit int
}

func killAfterCommits(t *testing.T) killedFolder {
	dir := t.TempDir()
	r := start(t, in(dir, "-workers=2", "-quirk=commits")...)
	r.awaitWord("saved", 5)
	r.signal(r.parent(), syscall.SIGKILL)
	r.expectExit(-1)
	return killedFolder{dir, r.lastCommit()}
}

func (k killedFolder) copy(t *testing.T) killedFolder {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(k.dir)))
	return killedFolder{dir, k.lastCommit}
}

func (k killedFolder) path(name string) string { return filepath.Join(k.dir, name) }

// contents returns what is under topoc.workers, with "" for a directory.
func (k killedFolder) contents(t *testing.T) map[string]string {
	files, found := os.DirFS(k.dir), map[string]string{}
	must(t, fs.WalkDir(files, workersDir, func(name string, entry fs.DirEntry, err error) error {
		var data []byte
		if err == nil && !entry.IsDir() {
			data, err = fs.ReadFile(files, name)
		}
		found[name] = string(data)
		return err
	}))
	return found
}

func (k killedFolder) resume(t *testing.T) *run {
	r := start(t, in(k.dir, "-finish", "-quirk=commits")...)
	r.await("the end", r.Exited)
	return r
}

// expectNoStepBack wants the last commit, or a refusal that leaves the files and a way on.
func (k killedFolder) expectNoStepBack(t *testing.T) {
	before := k.contents(t)
	r := k.resume(t)
	if r.cmd.ProcessState.Success() {
		if r.expectSumBelow(1000); r.firstCommit() < k.lastCommit {
			r.fatalf("it went back behind commit %d", k.lastCommit)
		}
		return
	}
	r.expectExit(1, workersDir, wayOn)
	if r.expectSaid("from"); !maps.Equal(before, k.contents(t)) {
		r.fatalf("the refusal changed the files")
	}
	must(t, os.RemoveAll(k.path(workersDir)))
	r = k.resume(t)
	r.expectExit(0)
	r.expectSumBelow(1000)
}

var damages = map[string]func(data []byte) []byte{
	"emptied":     func([]byte) []byte { return nil },
	"cut in half": func(data []byte) []byte { return data[:len(data)/2] },
	"cut a bit":   func(data []byte) []byte { return data[:max(0, len(data)-400)] },
	"flipped": func(data []byte) []byte {
		data[len(data)/2] ^= 1
		return data
	},
}

func (k killedFolder) damage(t *testing.T, name, kind string) {
	data, err := os.ReadFile(k.path(name))
	must(t, err)
	must(t, os.WriteFile(k.path(name), damages[kind](data), 0o600))
}

func TestDamageNeverGoesBackBehindACommit(t *testing.T) {
	t.Parallel()
	noted := killAfterCommits(t)
	unnoted := noted.copy(t) // as versions that kept no note left it
	must(t, os.Remove(unnoted.path(commitNote)))
	for name, contents := range noted.contents(t) {
		// The record's files are like those of the leases, and matter as little.
		if name == workersDir || strings.Contains(name, "topoc-job") {
			continue
		}
		t.Run(name+" missing", func(t *testing.T) {
			k := noted.copy(t)
			must(t, os.RemoveAll(k.path(name)))
			k.expectNoStepBack(t)
		})
		if contents == "" {
			continue
		}
		for kind := range damages {
			t.Run(name+" "+kind, func(t *testing.T) {
				k := noted.copy(t)
				k.damage(t, name, kind)
				k.expectNoStepBack(t)
			})
		}
	}
	for kind := range damages {
		t.Run("both blocks "+kind, func(t *testing.T) {
			k := noted.copy(t)
			k.damage(t, listBlock, kind)
			k.damage(t, objectsBlock, kind)
			k.expectNoStepBack(t)
		})
		for _, block := range []string{listBlock, objectsBlock} {
			t.Run("no note, and "+block+" "+kind, func(t *testing.T) {
				k := unnoted.copy(t)
				k.damage(t, block, kind)
				k.expectNoStepBack(t)
			})
		}
	}
}

func TestDamageIsNamed(t *testing.T) {
	t.Parallel()
	killed := killAfterCommits(t)
	t.Run("a cut list", func(t *testing.T) {
		k := killed.copy(t)
		k.damage(t, listBlock, "cut in half")
		k.resume(t).expectExit(0, warningMarker, "the list of checkpoints lacks the latest")
	})
	t.Run("a changed byte", func(t *testing.T) {
		k := killed.copy(t)
		changed := strings.Replace(k.contents(t)[listBlock], `"manifest"`, `"Manifest"`, 1)
		must(t, os.WriteFile(k.path(listBlock), []byte(changed), 0o600))
		k.resume(t).expectExit(0, warningMarker, "cut short or damaged", "KV_topoc-latest-local")
	})
	t.Run("what the server warns of", func(t *testing.T) {
		k := killed.copy(t)
		must(t, os.Remove(k.path(streamsDir+"KV_topoc-leases-local/meta.sum")))
		k.resume(t).expectExit(0, warningMarker, "Missing stream checksum")
	})
	t.Run("nothing left", func(t *testing.T) {
		k := killed.copy(t)
		must(t, os.RemoveAll(k.path(workersDir)))
		must(t, os.Mkdir(k.path(workersDir), 0o700))
		k.resume(t).expectExit(0, warningMarker, "files are missing")
	})
}

func TestARefusalOffersTheNewestSoundCheckpoint(t *testing.T) {
	t.Parallel()
	k := killAfterCommits(t)
	whole := k.copy(t)
	last := whole.resume(t).firstCommit()
	// Cut into the manifest of that checkpoint.
	objects := k.contents(t)[objectsBlock]
	at := strings.Index(objects, `{"id":`+strconv.Itoa(last)+",")
	must(t, os.Truncate(k.path(objectsBlock), int64(at)))
	for range 2 {
		k.resume(t).expectExit(1, "checkpoint "+strconv.Itoa(last)+": its manifest is missing", wayOn+" to go back to checkpoint "+strconv.Itoa(last-1))
	}

	repaired := k.copy(t)
	must(t, os.WriteFile(repaired.path(objectsBlock), []byte(objects), 0o600))
	must(t, os.RemoveAll(k.path(workersDir)))
	for folder, want := range map[killedFolder]int{repaired: last, k: last - 1} {
		if r := folder.resume(t); r.firstCommit() != want {
			r.fatalf("want a start from checkpoint %d", want)
		}
	}
}

func TestAHealthyRunWarnsOfNothing(t *testing.T) {
	t.Parallel()
	r := start(t, in(t.TempDir(), "-workers=2", "-finish")...)
	if r.expectExit(0); strings.Contains(r.Stderr(), "embedded NATS server") || strings.Contains(r.Stderr(), workersDir) {
		r.fatalf("want no word of the server or its files")
	}
}
