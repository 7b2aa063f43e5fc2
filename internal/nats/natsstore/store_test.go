package natsstore

import (
	"bytes"
	"context"
	"io/fs"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/internal/testservers/natstest"
)

func TestPartsAreOrdinaryObjects(t *testing.T) {
	for _, maxPayload := range []int32{4 << 10, 1 << 20} {
		nc := natstest.Server(t, natstest.MaxPayload(maxPayload)).Connect()
		b := openBucket(t, nc, 1)
		s := begin(t, b, 1)
		objects, err := jetStream(t, nc).ObjectStore(t.Context(), b.objectBucket())
		check(t, err)
		for _, size := range []int{0, 1, 4 << 10, maxChunk, maxChunk + 1, trustedSize + 1} {
			data := noise(size)
			name, err := s.PutPart(t.Context(), 1, 0, [][]byte{data[:size/3], nil, data[size/3:]})
			check(t, err)
			ours, err := s.Part(t.Context(), 1, name)
			check(t, err)
			theirs, err := objects.GetBytes(t.Context(), name)
			if check(t, err); !bytes.Equal(ours, data) || !bytes.Equal(theirs, data) {
				t.Errorf("max_payload %d: a part of %d bytes came back changed", maxPayload, size)
			}
		}
	}
}

func TestCheckpointsOutliveTheServer(t *testing.T) {
	node := natstest.Server(t)
	s := begin(t, openBucket(t, node.Connect(), 1), 1)
	wantComplete(t, s)
	m := save(t, s, 1, "one")
	prepare(t, s, 2, []byte("unfinished"))
	if err := checkpoint.Commit(t.Context(), s, m); err == nil {
		t.Error("a checkpoint was committed twice")
	}
	node.Restart()
	wantLatest(t, begin(t, openBucket(t, node.Connect(), 1), 2), 1, "one")
}

func TestOlderEpochsAreRefused(t *testing.T) {
	node, ctx := natstest.Server(t), t.Context()
	oldBucket := openBucket(t, node.Connect(), 1)
	old := begin(t, oldBucket, 1)
	save(t, old, 1, "one")
	save(t, old, 2, "two")
	late := prepare(t, old, 3, []byte("late"))
	current := begin(t, openBucket(t, node.Connect(), 1), 2)

	_, err := old.PutPart(ctx, 3, 1, [][]byte{{1}})
	wantError(t, err, ErrFenced)
	wantError(t, checkpoint.Commit(ctx, old, late), ErrFenced)
	wantError(t, old.Prune(ctx, 3, 0), ErrFenced)
	wantError(t, oldBucket.Fence(ctx, 1), ErrFenced)
	_, err = oldBucket.Store(ctx, 1)
	wantError(t, err, ErrFenced)
	wantComplete(t, current, 1, 2)
	wantLatest(t, current, 2, "two")
}

func TestWorkersWaitForTheImport(t *testing.T) {
	node := natstest.Server(t)
	buckets := make([]*Bucket, 4)
	var opening sync.WaitGroup
	for i := range buckets {
		js := jetStream(t, node.Connect())
		opening.Go(func() {
			var err error
			if buckets[i], err = openPlain(t, js, "job"); err != nil {
				t.Error(err)
			}
		})
	}
	if opening.Wait(); t.Failed() {
		return
	}
	check(t, buckets[0].Fence(t.Context(), 1))
	brief, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	_, err := buckets[1].Store(brief, 1)
	wantError(t, err, ErrUnavailable)

	begin(t, buckets[0], 1, folderWith(t, 7, "seven"))
	s, err := buckets[1].Store(t.Context(), 1)
	check(t, err)
	wantLatest(t, s, 7, "seven")
}

func TestPruneLeavesOnlyWhatCounts(t *testing.T) {
	b, ctx := openBucket(t, natstest.Server(t).Connect(), 1), t.Context()
	dead := begin(t, b, 1)
	prepare(t, dead, 20, []byte("the same id in a dead epoch"))
	prepare(t, dead, 99, []byte("a later id in a dead epoch"))
	plant(t, b, b.chunkSubject(owner{3, 1}.newName("part-1")), "a chunk with no description")
	plant(t, b, b.chunkSubject("foreign"), "")

	s := begin(t, b, 2)
	for id := uint64(2); id <= 20; id += 2 {
		prepare(t, s, id-1, []byte("abandoned"))
		save(t, s, id, "state")
		check(t, s.Prune(ctx, id, id-2))
	}
	underWay := prepare(t, s, 21, []byte("under way"))
	check(t, s.Prune(ctx, 20, 18))
	wantComplete(t, s, 18, 20)
	wantLatest(t, s, 20, "state")

	info, err := b.objects.Info(ctx)
	// Two manifests and three parts of two messages each, and the foreign message.
	if check(t, err); info.State.Msgs != 11 {
		t.Errorf("%d messages are left, want 11", info.State.Msgs)
	}
	check(t, checkpoint.Commit(ctx, s, underWay))
	wantLatest(t, s, 21, "under way")
}

func TestAFrozenPrunerSparesNewerEpochs(t *testing.T) {
	p := pointer{Epoch: 2, Checkpoints: []entry{{ID: 9, Epoch: 2}}}
	if p.isGarbage(owner{id: 5, epoch: 3}) {
		t.Error("the object of a newer epoch counts as garbage")
	}
}

func TestDamageFallsBack(t *testing.T) {
	node := natstest.Server(t)
	replace := func(t *testing.T, b *Bucket, subject, data string) {
		purge(t, b, subject)
		plant(t, b, subject, data)
	}
	for name, test := range map[string]struct {
		damage func(t *testing.T, b *Bucket, part string)
		want   error
	}{
		"no-description": {func(t *testing.T, b *Bucket, part string) { purge(t, b, b.metaSubject(part)) }, fs.ErrNotExist},
		"no-chunks":      {func(t *testing.T, b *Bucket, part string) { purge(t, b, b.chunkSubject(part)) }, fs.ErrNotExist},
		"deleted": {func(t *testing.T, b *Bucket, part string) {
			objects, err := b.js.ObjectStore(t.Context(), b.objectBucket())
			check(t, err)
			check(t, objects.Delete(t.Context(), part))
		}, fs.ErrNotExist},
		"other-bytes": {func(t *testing.T, b *Bucket, part string) {
			replace(t, b, b.chunkSubject(part), strings.Repeat("x", 500))
		}, checkpoint.ErrDamaged},
		"bad-description": {func(t *testing.T, b *Bucket, part string) { replace(t, b, b.metaSubject(part), "{") }, checkpoint.ErrDamaged},
		"huge-size": {func(t *testing.T, b *Bucket, part string) {
			replace(t, b, b.metaSubject(part), `{"nuid":"x","size":999999999999999}`)
		}, checkpoint.ErrDamaged},
	} {
		t.Run(name, func(t *testing.T) {
			b, err := openPlain(t, jetStream(t, node.Connect()), name)
			check(t, err)
			s := begin(t, b, 1)
			save(t, s, 1, "one")
			part := save(t, s, 2, "two").Parts[0].Name
			test.damage(t, b, part)
			_, err = s.Part(t.Context(), 2, part)
			wantError(t, err, test.want)
			wantLatest(t, s, 1, "one")
		})
	}
}

func TestAPrunedCheckpointIsNotDamage(t *testing.T) {
	s := begin(t, openBucket(t, natstest.Server(t).Connect(), 1), 1)
	m := save(t, s, 1, "one")
	save(t, s, 2, "two")
	check(t, s.Prune(t.Context(), 2, 0))
	_, err := checkpoint.Load(t.Context(), s, m)
	wantError(t, err, ErrFenced)
}

func TestABadPointerIsRefused(t *testing.T) {
	node := natstest.Server(t)
	b := openBucket(t, node.Connect(), 1)
	save(t, begin(t, b, 1), 1, "one")
	refused := func(want string) {
		t.Helper()
		if err := openBucket(t, node.Connect(), 1).Fence(t.Context(), 2); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	for value, want := range map[string]string{"nonsense": "is damaged", "{}": "is damaged", `{"version":2,"epoch":""}`: "use a newer one"} {
		_, err := b.pointers.PutString(t.Context(), pointerKey, value)
		check(t, err)
		refused(want)
	}
	check(t, b.js.DeleteKeyValue(t.Context(), b.pointerBucket()))
	refused("their list is missing")
}

func TestAnOlderPointerIsNeverBelieved(t *testing.T) {
	b := openBucket(t, natstest.Server(t).Connect(), 1)
	s := begin(t, b, 1)
	b.patience = 0
	b.seen.Add(1)
	_, err := s.Complete(t.Context())
	wantError(t, err, errWentBack)
}

func TestOpenChecksAnOperatorsBuckets(t *testing.T) {
	js, ctx := jetStream(t, natstest.Server(t).Connect()), t.Context()
	_, err := js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: "topoc-checkpoints-limited", MaxBytes: 1 << 20})
	check(t, err)
	b, err := openPlain(t, js, "limited")
	if check(t, err); b.objects.CachedInfo().Config.AllowDirect {
		t.Error("replicas may answer reads")
	}
	_, err = begin(t, b, 1).PutPart(ctx, 1, 0, [][]byte{noise(2 << 20)})
	wantFatal(t, err, "maximum bytes")

	_, err = js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: "topoc-checkpoints-fleeting", TTL: time.Hour})
	check(t, err)
	_, err = openPlain(t, js, "fleeting")
	wantFatal(t, err, "could lose checkpoints")
	_, err = openPlain(t, js, "a.b")
	wantFatal(t, err, "job name")
}
