package natsstore

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// An owner is the checkpoint that an object was written for. Its name tells, so
// that even the chunks of an unfinished object can be judged.
type owner struct{ id, epoch uint64 }

const manifestKind, sharedKind = "manifest", "shared"

var objectName = regexp.MustCompile(`^checkpoint-([0-9]+)-epoch-([0-9]+)-(?:manifest|shared|hold|part-[0-9]+)-[0-9a-f]{16}$`)

func (o owner) newName(kind string) string {
	var unique [8]byte
	_, _ = rand.Read(unique[:]) // never fails
	return fmt.Sprintf("checkpoint-%d-epoch-%d-%s-%x", o.id, o.epoch, kind, unique)
}

func ownerOf(name string) (owner, bool) {
	match := objectName.FindStringSubmatch(name)
	if match == nil {
		return owner{}, false
	}
	id, idErr := strconv.ParseUint(match[1], 10, 64)
	epoch, epochErr := strconv.ParseUint(match[2], 10, 64)
	return owner{id, epoch}, idErr == nil && epochErr == nil
}

// isSharedObject reports whether a name is that of a shared file, which outlives its owner.
func isSharedObject(name string) bool {
	return objectName.MatchString(name) && strings.Contains(name, sharedKind)
}

func (b *Bucket) chunkSubject(name string) string { return "$O." + b.objectBucket() + ".C." + name }
func (b *Bucket) metaPrefix() string              { return "$O." + b.objectBucket() + ".M." }

func (b *Bucket) metaSubject(name string) string {
	return b.metaPrefix() + base64.URLEncoding.EncodeToString([]byte(name))
}

// nameIn undoes chunkSubject and metaSubject.
func (b *Bucket) nameIn(subject string) string {
	if encoded, ok := strings.CutPrefix(subject, b.metaPrefix()); ok {
		name, _ := base64.URLEncoding.DecodeString(encoded) // at worst a name that has no owner
		return string(name)
	}
	return strings.TrimPrefix(subject, b.chunkSubject(""))
}
