package natsstore

import (
	"os"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/internal/nats/bucket"
	"github.com/topoc-dev/topoc/internal/testservers/natstest"
)

func edit(t *testing.T, b *Bucket, change func(*jetstream.StreamConfig)) {
	t.Helper()
	info, err := b.objects.Info(t.Context())
	check(t, err)
	change(&info.Config)
	_, err = b.js.UpdateStream(t.Context(), info.Config)
	check(t, err)
}

func TestWhatLostEpochsLeftDoesNotFillABucket(t *testing.T) {
	b := openBucket(t, natstest.Server(t).Connect(), 1)
	edit(t, b, func(c *jetstream.StreamConfig) { c.MaxBytes = 250 << 10 })
	state := string(noise(100 << 10))
	save(t, begin(t, b, 1), 1, state)
	for epoch := range uint64(4) {
		s := begin(t, b, 2+epoch)
		prepare(t, s, 2, []byte(state))
		wantLatest(t, s, 1, state)
	}
}

func TestAFullBucketKeepsItsCheckpoints(t *testing.T) {
	natstest.EachRelease(t, func(t *testing.T, r natstest.Release) {
		keepsItsCheckpointsWhenFull(t, openBucket(t, r.Server(t, "server_name: only").Connect(), 1))
	})
}

// keepsItsCheckpointsWhenFull offers parts that miss the limit by less and less.
func keepsItsCheckpointsWhenFull(t *testing.T, b *Bucket) {
	s := begin(t, b, 1)
	save(t, s, 1, "one")
	const size = 16 << 10
	edit(t, b, func(c *jetstream.StreamConfig) { c.MaxBytes = size })
	in, err := b.intake(t.Context())
	check(t, err)
	for n := int(in.Free) + 50; n > int(in.Free)-200; n -= 25 {
		_, err := s.PutPart(t.Context(), 2, 0, [][]byte{noise(n)})
		wantFatal(t, err, "Raise max_bytes of the stream OBJ_topoc-checkpoints-job")
		wantLatest(t, s, 1, "one")
	}
	edit(t, b, func(c *jetstream.StreamConfig) { c.MaxBytes = 2 * size })
	save(t, s, 2, string(noise(size)))
}

// Writers that each found room can overrun the limit together.
func TestTheServerRefusesWhatOverrunsABucket(t *testing.T) {
	natstest.EachRelease(t, func(t *testing.T, r natstest.Release) {
		b := openBucket(t, r.Server(t, "server_name: only").Connect(), 1)
		s := begin(t, b, 1)
		save(t, s, 1, "one")
		edit(t, b, func(c *jetstream.StreamConfig) { c.MaxBytes = 16 << 10 })
		in, err := b.intake(t.Context())
		check(t, err)
		// Its data fits, and its subject does not.
		if err := b.putOnce(t.Context(), in, "name", [][]byte{noise(int(in.Free) - 1)}); !isFull(err) {
			t.Errorf("got %v", err)
		}
		wantLatest(t, s, 1, "one")
	})
}

func TestEditsUnderARunningJob(t *testing.T) {
	b := openBucket(t, natstest.Server(t).Connect(), 1)
	s, state := begin(t, b, 1), string(noise(10<<10))
	edit(t, b, func(c *jetstream.StreamConfig) { c.MaxMsgSize = 1 << 10 })
	save(t, s, 1, state)
	wantLatest(t, s, 1, state)
	edit(t, b, func(c *jetstream.StreamConfig) { c.MaxAge = time.Hour })
	wantFatal(t, s.Commit(t.Context(), 2, []byte("manifest")), "max_age")
}

func TestTheFirstReleasesBucketMovesToASite(t *testing.T) {
	node := natstest.Server(t, func(o *server.Options) {
		check(t, os.CopyFS(o.StoreDir, os.DirFS("../../../runtime/cluster/local/testdata/killed/topoc.workers")))
	})
	maker := bucket.Maker{JS: jetStream(t, node.Connect()), Log: quiet}
	for i, site := range []string{"hub", "renamed"} {
		b, err := Open(t.Context(), maker, "local", bucket.Site{Name: site, Adopts: true})
		check(t, err)
		s, id := begin(t, b, 1<<50+uint64(i)), uint64(3+i)
		c, _, err := checkpoint.Latest(t.Context(), s, quiet)
		if check(t, err); c == nil || c.ID != id || i == 0 && len(c.Sections) != 4 {
			t.Fatalf("at the site %s the latest checkpoint is %v, want %d", site, c, id)
		}
		save(t, s, id+1, site)
		check(t, s.Prune(t.Context(), id+1, id))
		wantLatest(t, s, id+1, site)
		_, err = b.js.Publish(t.Context(), b.chunkSubject("foreign"), nil)
		wantError(t, err, jetstream.ErrNoStreamResponse)
	}
}
