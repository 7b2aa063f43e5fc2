package bucket

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
)

const (
	// maxPlainName leaves room in a stream's name, which the server uses for a folder.
	maxPlainName = 64
	hashMark     = "--"
)

// Capitals count as unsafe, since some file systems would not tell the folders apart.
var unsafeRun = regexp.MustCompile(`[^a-z0-9_-]+`)

// Token returns a job's name as it appears in subjects and bucket names. A name
// that has to change gets its hash, so that distinct names stay distinct.
func Token(job string) string {
	safe := unsafeRun.ReplaceAllString(strings.ToLower(job), "_")
	if safe == job && len(job) <= maxPlainName && !strings.Contains(job, hashMark) {
		return job
	}
	hash := sha256.Sum256([]byte(job))
	return fmt.Sprintf("%.*s%s%x", maxPlainName, safe, hashMark, hash[:12])
}
