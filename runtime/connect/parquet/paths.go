package parquet

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/topoc-dev/topoc/runtime/connect/internal/glob"
)

// A sighting is a file that a path names.
type sighting struct {
	fs.FileInfo
	name string
}

// expand returns the files that a file's name, a folder or a glob stands for. If it
// names nothing, the error is [fs.ErrNotExist].
func expand(path string) (found []sighting, err error) {
	names := []string{path}
	if _, err := os.Stat(path); err != nil {
		if !glob.HasWildcard(path) {
			return nil, err
		}
		pattern, err := glob.Parse(path)
		if err != nil {
			return nil, err
		}
		if names, err = pattern.Expand(); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if len(names) == 0 {
			return nil, fmt.Errorf("no file matches %s: %w", path, fs.ErrNotExist)
		}
	}
	return sight(names, elements(path), true)
}

func sight(names, asked []string, enterFolders bool) (found []sighting, err error) {
	for _, name := range names {
		if isBookkeeping(name, asked) {
			continue
		}
		switch info, err := os.Stat(name); {
		case errors.Is(glob.Missing(err), fs.ErrNotExist): // it has just gone
		case err != nil:
			return nil, err
		case info.Mode().IsRegular():
			found = append(found, sighting{info, name})
		case !info.IsDir():
			return nil, fmt.Errorf("%s is not a regular file, and Parquet is read from its end", name)
		case enterFolders:
			inside, err := glob.Under(name).Expand()
			if err != nil {
				return nil, err
			}
			slices.Sort(inside)
			files, err := sight(inside, asked, false)
			if err != nil {
				return nil, err
			}
			found = append(found, files...)
		}
	}
	return found, nil
}

func elements(path string) []string { return strings.Split(filepath.ToSlash(path), "/") }

// isBookkeeping reports whether a name is, or is under, one such as _SUCCESS or _temporary,
// which the elements of the path that was asked for do not spell out.
func isBookkeeping(name string, asked []string) bool {
	return slices.ContainsFunc(elements(name), func(element string) bool {
		return strings.HasPrefix(element, "_") && !strings.Contains(element, "=") && !slices.ContainsFunc(asked, func(pattern string) bool {
			matches, _ := filepath.Match(pattern, element)
			return pattern == element || matches && strings.HasPrefix(pattern, "_")
		})
	})
}

// A partition is a folder such as day=2026-03-01.
type partition struct{ key, value string }

// hiveNull is the value in the name of the folder that holds NULLs.
const hiveNull = "__HIVE_DEFAULT_PARTITION__"

// partitionsOf returns those that a file is in, from the innermost.
func partitionsOf(name string) (partitions []partition) {
	for _, folder := range slices.Backward(elements(filepath.Dir(name))) {
		if key, value, ok := strings.Cut(folder, "="); ok {
			partitions = append(partitions, partition{unescape(key), unescape(value)})
		}
	}
	return partitions
}

func unescape(text string) string {
	if unescaped, err := url.PathUnescape(text); err == nil {
		return unescaped
	}
	return text
}
