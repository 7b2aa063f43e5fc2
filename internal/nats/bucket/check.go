package bucket

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/nats-io/nats.go/jetstream"
)

// check names every setting of a stream that could lose or hide what is written to
// it. A limit on bytes does neither: with the discard policy "new" the write fails.
func check(found, want jetstream.StreamConfig) error {
	var needs []string
	need := func(met bool, setting string) {
		if !met {
			needs = append(needs, setting)
		}
	}
	need(found.Retention == jetstream.LimitsPolicy, fmt.Sprintf("retention limits, not %s", strings.ToLower(found.Retention.String())))
	need(found.Storage == jetstream.FileStorage, "storage in files, not in memory")
	need(found.PersistMode != jetstream.AsyncPersistMode, "the default persist_mode, not async")
	need(found.Discard == jetstream.DiscardNew, "discard new, not old")
	need(!found.DiscardNewPerSubject, "no discard_new_per_subject")
	need(found.MaxMsgs <= 0, "no max_msgs")
	if want.MaxAge == 0 {
		need(found.MaxAge == 0, "no max_age (TTL)")
	} else {
		need(found.MaxAge == want.MaxAge, fmt.Sprint("a max_age (TTL) of ", want.MaxAge))
	}
	if isKeyValue := want.MaxMsgsPerSubject > 0; isKeyValue {
		need(found.MaxMsgsPerSubject > 0, "a max_msgs_per_subject (history) of at least 1")
	} else {
		need(found.MaxMsgsPerSubject <= 0, "no max_msgs_per_subject")
		need(!found.DenyPurge, "no deny_purge")
		need(found.AllowRollup, "allow_rollup_hdrs")
	}
	need(found.Mirror == nil, "no mirror")
	need(len(found.Sources) == 0, "no sources")
	need(!found.Sealed, "not to be sealed")
	need(!found.NoAck, "no no_ack")
	need(!found.AllowMsgCounter, "no allow_msg_counter")
	need(reflect.DeepEqual(found.SubjectTransform, want.SubjectTransform), "no subject_transform of its own")
	for _, subject := range want.Subjects {
		need(takes(found, subject), "the subject "+subject)
	}
	if needs == nil {
		return nil
	}
	return fmt.Errorf("the stream %s could lose checkpoints or other state of the job. It needs: %s. Change it, or delete it to have the job make its own",
		found.Name, strings.Join(needs, "; "))
}

// takes reports whether a stream listens on all of a subject that ends in ">".
func takes(stream jetstream.StreamConfig, subject string) bool {
	return slices.ContainsFunc(stream.Subjects, func(pattern string) bool {
		prefix, open := strings.CutSuffix(pattern, ">")
		return open && strings.HasPrefix(subject, prefix)
	})
}
