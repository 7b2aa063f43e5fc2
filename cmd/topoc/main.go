// Topoc compiles stream topologies to type-safe Go.
//
// Usage:
//
//	topoc init [--module PATH] [--from CHECKOUT] DIR
//	topoc generate [--check] [PATH...]
//	topoc check [--json] [--against DIR | --nats URL --job NAME] [PATH...]
//	topoc run [DIR] [-- ARGS...]
//	topoc build [DIR] -o FILE
//	topoc stubs [PATH...]
//	topoc fmt [-w] [-l] [-d] [PATH...]
//	topoc graph [--format mermaid|dot] FILE
//	topoc inspect [--checkpoint ID] (DIR | --nats URL --job NAME)
//	topoc savepoint (DIR | --nats URL --job NAME) OUT
//	topoc lsp
//	topoc version
//
// It exits 0 on success, 1 for errors in the input and 2 for misuse.
package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/alecthomas/kong"

	// The runtime's one dependency. With it, `go get -tool` records in a user's
	// go.mod all that the generated code will need.
	_ "github.com/zeebo/xxh3"
)

type commands struct {
	Init      initCmd      `cmd:"" help:"Create a module with a topology that runs at once."`
	Generate  generateCmd  `cmd:"" help:"Compile .topo files to Go."`
	Check     checkCmd     `cmd:"" help:"Report errors and warnings, and write nothing."`
	Run       runCmd       `cmd:"" help:"Generate, build and run a program. Arguments after -- go to it."`
	Build     buildCmd     `cmd:"" help:"Generate, then build one static binary."`
	Stubs     stubsCmd     `cmd:"" help:"Write skeletons for the components not yet written."`
	Fmt       fmtCmd       `cmd:"" help:"Put .topo files in the standard layout."`
	Graph     graphCmd     `cmd:"" help:"Draw a topology in Mermaid or DOT."`
	Inspect   inspectCmd   `cmd:"" help:"List a job's checkpoints, and print their state as JSON."`
	Savepoint savepointCmd `cmd:"" help:"Copy a job's newest checkpoint, to start from it later."`
	LSP       lspCmd       `cmd:"" name:"lsp" help:"Serve an editor over the Language Server Protocol."`
	Version   versionCmd   `cmd:"" help:"Print topoc's version."`
}

// An exitCode ends the command without a further message.
type exitCode int

const (
	exitFailure exitCode = 1
	exitMisuse  exitCode = 2
)

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

func main() {
	if err := execute(os.Args[1:]); err != nil {
		os.Exit(int(explain(err)))
	}
}

// explain prints err, unless its cause has been printed already.
func explain(err error) exitCode {
	if code, ok := errors.AsType[exitCode](err); ok {
		return code
	}
	fmt.Fprintln(os.Stderr, "topoc:", err)
	return exitFailure
}

func execute(args []string) error {
	var cli commands
	parser := kong.Must(&cli, kong.Name("topoc"), kong.Help(printHelp),
		kong.Description("Compile stream topologies to type-safe Go."))
	switch {
	case len(args) == 0:
		if usage, err := kong.Trace(parser, nil); err == nil {
			usage.Stdout = os.Stderr
			_ = usage.PrintUsage(false) // the exit code says enough if it cannot
		}
		return exitMisuse
	case args[0] == "help":
		args = append(slices.Clone(args[1:]), "--help")
	case args[0] == "--version":
		args = []string{"version"}
	case args[0] == "check":
		args = withProgramFlags(args)
	}
	// Left to kong, the program's first argument would be taken for an omitted DIR.
	if i := slices.Index(args, "--"); i > 0 && args[0] == "run" {
		args, cli.Run.args = args[:i], args[i+1:]
	}
	command, err := parser.Parse(args)
	if err != nil {
		fmt.Fprintf(os.Stderr, "topoc: %v\nRun \"topoc --help\" for usage.\n", err)
		return exitMisuse
	}
	return command.Run()
}
