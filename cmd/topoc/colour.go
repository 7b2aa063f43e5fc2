package main

import (
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"golang.org/x/term"

	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/internal/compile"
)

// A style is the parameters of a terminal's escape sequence.
type style string

const (
	bold   style = "1"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

// A palette colours text, or leaves it as it is.
type palette struct{ on bool }

func paletteOf(f *os.File) palette {
	// The old Windows console would print the escape sequences.
	oldConsole := runtime.GOOS == "windows" && os.Getenv("WT_SESSION") == "" && os.Getenv("TERM") == ""
	return palette{on: os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && !oldConsole && term.IsTerminal(int(f.Fd()))}
}

// lines gives each line of text the style that pick returns, if any.
func (p palette) lines(text string, pick func(index int, line string) style) string {
	if !p.on {
		return text
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if s := pick(i, line); s != "" {
			lines[i] = "\x1b[" + string(s) + "m" + line + "\x1b[0m"
		}
	}
	return strings.Join(lines, "\n")
}

func (p palette) diagnostic(d dsl.Diagnostic) string {
	severity := red
	if d.Warning {
		severity = yellow
	}
	return p.lines(d.String(), func(index int, line string) style {
		switch line = strings.TrimSpace(line); {
		case index == 0:
			return bold + ";" + severity
		case line != "" && strings.Trim(line, "^") == "":
			return severity
		case strings.HasPrefix(line, "hint: "):
			return cyan
		}
		return ""
	})
}

func printDiff(from, to string, file compile.File) {
	diff := udiff.Unified(from, to, string(file.Old), string(file.New))
	fmt.Print(paletteOf(os.Stdout).lines(diff, func(index int, line string) style {
		switch {
		case index < 2: // the names of the files
			return bold
		case strings.HasPrefix(line, "@"):
			return cyan
		case strings.HasPrefix(line, "-"):
			return red
		case strings.HasPrefix(line, "+"):
			return green
		}
		return ""
	}))
}
