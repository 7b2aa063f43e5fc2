package gotypes

import (
	"context"
	"os/exec"
	"regexp"
	"strings"
)

// Flags is the go command's GOFLAGS.
type Flags string

// ReadFlags gives no flags if the go command fails, as it then will again when a package is loaded.
func ReadFlags(ctx context.Context, dir string) Flags {
	cmd := exec.CommandContext(ctx, "go", "env", "GOFLAGS")
	cmd.Dir = dir
	out, _ := cmd.Output()
	return Flags(out)
}

// tagsFlag allows for the quotes that may stand around a whole flag.
var tagsFlag = regexp.MustCompile(`(?:^|\s)(?:--?tags=(\S*)|['"]--?tags=([^'"]*))`)

// Tags returns the build tags of the last -tags.
func (f Flags) Tags() []string {
	var list string
	for _, match := range tagsFlag.FindAllStringSubmatch(string(f), -1) {
		list = match[1] + match[2]
	}
	return strings.Fields(strings.ReplaceAll(list, ",", " "))
}

// readOnly overrides a flag that lets the go command edit go.mod. It
// overrides nothing else, since -mod=readonly would bypass a vendor folder.
func (f Flags) readOnly() []string {
	if strings.Contains(string(f), "-mod=mod") {
		return []string{"-mod=readonly"}
	}
	return nil
}
