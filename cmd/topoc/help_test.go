package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	for _, command := range kong.Must(&commands{}).Model.Children {
		if len(examples[command.Name]) == 0 {
			t.Errorf("%s has no example", command.Name)
		}
		for _, example := range examples[command.Name] {
			args := strings.Fields(example)[1:]
			if end := slices.IndexFunc(args, func(arg string) bool { return slices.Contains([]string{"|", ">", "#", "--"}, arg) }); end >= 0 {
				args = args[:end]
			}
			if ctx, err := kong.Must(&commands{}).Parse(args); err != nil || ctx.Selected().Name != command.Name {
				t.Errorf("%q is no example of %s: %v", example, command.Name, err)
			}
		}
	}
}
