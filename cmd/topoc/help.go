package main

import (
	"fmt"

	"github.com/alecthomas/kong"
)

// examples end the help of each command, and under "" that of topoc itself.
var examples = map[string][]string{
	"":          {"topoc init hello", "echo to be or not to be | topoc run hello"},
	"init":      {"topoc init hello", "topoc init hello --module example.com/team/hello --from ../topoc"},
	"generate":  {"topoc generate", "topoc generate --check ./..."},
	"check":     {"topoc check words.topo", "topoc check --json ./...", "topoc check --against state --parallelism count=8 --drop-state count.old"},
	"run":       {"topoc run hello -- -parallelism count=8 book.txt"},
	"build":     {"topoc build hello -o bin/hello"},
	"stubs":     {"topoc stubs words.topo"},
	"fmt":       {"topoc fmt -w ./...", "topoc fmt -d words.topo"},
	"graph":     {"topoc graph words.topo > words.mmd", "topoc graph words.topo --format dot | dot -Tsvg > words.svg"},
	"inspect":   {"topoc inspect state", "topoc inspect state --checkpoint 7 | jq .components", "topoc inspect --nats nats://localhost:4222 --job shop"},
	"savepoint": {"topoc savepoint state before-upgrade", "topoc savepoint --nats nats://localhost:4222 --job shop before-upgrade"},
	"lsp":       {"topoc lsp    # the command to give your editor"},
	"version":   {"topoc version"},
}

func printHelp(options kong.HelpOptions, ctx *kong.Context) error {
	options.Compact = true
	if err := kong.DefaultHelpPrinter(options, ctx); err != nil {
		return err
	}
	name := ""
	if command := ctx.Selected(); command != nil {
		name = command.Name
	}
	fmt.Fprintln(ctx.Stdout, "\nExamples:")
	for _, example := range examples[name] {
		fmt.Fprintln(ctx.Stdout, " ", example)
	}
	return nil
}
