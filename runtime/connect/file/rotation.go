package file

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// packedSuffixes are those of the compressors other than gzip.
var packedSuffixes = []string{".xz", ".zst", ".zstd", ".bz2", ".lz4", ".lzma", ".lz", ".lzo", ".br", ".sz", ".Z", ".zip", ".7z"}

var datePattern = regexp.MustCompile(`^\d{4}-?\d\d-?\d\d`)

func isPacked(path string) bool { return slices.Contains(packedSuffixes, filepath.Ext(path)) }

// unpacked returns a path without a compressor's suffix.
func unpacked(path string) string {
	if ext := filepath.Ext(path); ext == ".gz" || isPacked(path) {
		return strings.TrimSuffix(path, ext)
	}
	return path
}

// A rotation is one way to read a name as that of a rotated file.
type rotation struct {
	origin string
	// counted is set for app.log.1 and app.1.log, whose numbers each rotation shifts.
	counted bool
	// ambiguous is set for app-1.log and app.1.log, which may be logs of their own.
	ambiguous bool
}

// rotationsOf returns the paths of which this one may be a rotation: app.log for
// app.log.1, app.log-20240131.gz, app.log.old, app-2024-01-31.log or app.1.log.xz.
// The shortest comes first.
func rotationsOf(path string) (all []rotation) {
	plain := unpacked(path)
	add := func(stem, ext string) {
		for i := len(stem) - 1; i > 0 && strings.IndexByte("0123456789T._-", stem[i]) >= 0; i-- {
			mark := stem[i:]
			if len(mark) < 2 || isDigit(mark[0]) || mark[0] == 'T' || !isDigit(mark[1]) || filepath.Base(stem[:i]+"x") == "x" {
				continue
			}
			counted := mark[0] == '.' && len(mark) <= 4 && strings.Trim(mark[1:], "0123456789") == ""
			isClear := ext == "" && mark[0] == '.' || plain != path || len(mark) > 8 && datePattern.MatchString(mark[1:])
			all = append(all, rotation{stem[:i] + ext, counted, !isClear})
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

// rotationIn returns how a path is a rotation of the place where a file was live.
func (l *location) rotationIn(path string) (rotation, bool) {
	for _, r := range rotationsOf(path) {
		if r.origin == l.origin || r.origin == l.target {
			return r, true
		}
	}
	return rotation{}, false
}
