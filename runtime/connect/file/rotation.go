package file

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// packedSuffixes are those of archives, and of the compressors other than gzip.
var packedSuffixes = []string{
	".tar.gz", ".tar.xz", ".tar.zst", ".tar.bz2", ".tgz", ".tar",
	".xz", ".zst", ".zstd", ".bz2", ".lz4", ".lzma", ".lz", ".lzo", ".br", ".sz", ".Z", ".zip", ".7z",
}

// draftSuffix ends the name of a rotated file while logrotate or the kubelet works on it.
const draftSuffix = ".tmp"

var datePattern = regexp.MustCompile(`^(19|20)\d\d-?\d\d-?\d\d`)

func packedSuffix(path string) string {
	if i := slices.IndexFunc(packedSuffixes, func(s string) bool { return strings.HasSuffix(path, s) }); i >= 0 {
		return packedSuffixes[i]
	}
	return ""
}

func isPacked(path string) bool { return packedSuffix(path) != "" }

// unpacked returns a path without a compressor's suffix.
func unpacked(path string) string {
	if suffix := packedSuffix(path); suffix != "" {
		return strings.TrimSuffix(path, suffix)
	}
	return strings.TrimSuffix(path, ".gz")
}

func isCompressed(path string) bool { return unpacked(path) != path }

// A rotation is one way to read a name as that of a rotated file.
type rotation struct {
	origin string
	scheme scheme
}

// A scheme is how a name differs from its origin, apart from compression and the very
// digits. The zero value is for the names that have no number.
type scheme struct {
	separator byte
	beforeExt bool
	dated     bool
	short     bool // a number of up to three digits
}

func (s scheme) isNumbered() bool { return s.separator != 0 }

// isCounted is for app.log.1 and app.1.log, whose numbers each rotation shifts.
func (s scheme) isCounted() bool { return s.separator == '.' && s.short }

// isAmbiguous is for app-1.log, app.1.log and app-2024-01-31.log, which may be files of their own.
func (s scheme) isAmbiguous() bool {
	return s.beforeExt || s.isNumbered() && s.separator != '.' && !s.dated
}

// rotationsOf returns the paths of which this one may be a rotation: app.log for
// app.log.1, app.log-20240131.gz, app.log.old, app-2024-01-31.log or app.1.log.xz.
// The shortest comes first.
func rotationsOf(path string) (all []rotation) {
	if final, ok := strings.CutSuffix(path, draftSuffix); ok {
		return slices.DeleteFunc(rotationsOf(final), func(r rotation) bool { return r.scheme.isAmbiguous() })
	}
	plain := unpacked(path)
	add := func(stem, ext string) {
		for i := len(stem) - 1; i > 0 && strings.IndexByte("0123456789TZ:+._-", stem[i]) >= 0; i-- {
			separator, number := stem[i], stem[i+1:]
			if strings.IndexByte("._-", separator) < 0 || number == "" || !isDigit(number[0]) || filepath.Base(stem[:i]+"x") == "x" {
				continue
			}
			short := len(number) <= 3 && strings.Trim(number, "0123456789") == ""
			all = append(all, rotation{stem[:i] + ext, scheme{separator, ext != "", datePattern.MatchString(number), short}})
		}
	}
	if plain != path {
		all = append(all, rotation{origin: plain})
	}
	if n := len(plain) - len(".old"); n > 0 && strings.IndexByte("._-", plain[n]) >= 0 && (plain[n+1:] == "old" || plain[n+1:] == "bak") {
		all = append(all, rotation{origin: plain[:n]})
	}
	add(plain, "")
	if ext := filepath.Ext(plain); ext != "" {
		add(strings.TrimSuffix(plain, ext), ext)
	}
	slices.SortStableFunc(all, func(a, b rotation) int { return len(a.origin) - len(b.origin) })
	return all
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// rotationIn returns how a path, in any folder, is a rotation of the place where a file was live.
func (l *location) rotationIn(path string) (rotation, bool) {
	for _, r := range rotationsOf(path) {
		if name := filepath.Base(r.origin); name == filepath.Base(l.origin) || name == filepath.Base(l.target) {
			return r, true
		}
	}
	return rotation{}, false
}
