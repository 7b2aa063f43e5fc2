package golden

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// A page is a Markdown file, split into its fenced blocks and the rest.
type page struct {
	path   string
	prose  string
	blocks []*block
}

type block struct {
	place    string // file and line
	language string
	text     string
}

var fence = regexp.MustCompile("^\\s*(?:```+|~~~+)(.*)")

// readPages returns README.md, and then the pages in docs.
func readPages(t *testing.T) []page {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join("..", "docs", "*.md"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no pages in docs: %v", err)
	}
	pages := []page{readPage(t, filepath.Join("..", "README.md"))}
	for _, path := range paths {
		pages = append(pages, readPage(t, path))
	}
	return pages
}

func readPage(t *testing.T, path string) page {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	p := page{path: path}
	var open *block
	for i, line := range strings.SplitAfter(string(data), "\n") {
		switch match := fence.FindStringSubmatch(line); {
		case match != nil && open == nil:
			open = &block{place: fmt.Sprintf("%s:%d", path, i+1), language: strings.TrimSpace(match[1])}
			p.blocks = append(p.blocks, open)
		case match != nil:
			open = nil
		case open != nil:
			open.text += line
		default:
			p.prose += line
		}
	}
	if open != nil {
		t.Fatalf("%s: the block is not closed", open.place)
	}
	return p
}
