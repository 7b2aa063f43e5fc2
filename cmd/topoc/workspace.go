package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/topoc-dev/topoc/internal/compile"
)

const ownWorkspace = `// This file keeps the module out of the Go workspace around it.
// To join that one, delete this file and run: go work use .
go ` + goVersion + `

use .
`

// escapeWorkspace lets the go command work in a new module that the workspace
// around it does not list. That workspace is the user's and stays as it is, so
// the module gets a go.work of its own, where one would have an effect.
func escapeWorkspace(dir string) error {
	cmd := exec.Command("go", "env", "GOWORK")
	cmd.Dir = dir
	out, err := cmd.Output()
	if err != nil {
		return fmt.Errorf("the module is written, but go env GOWORK failed: %w", err)
	}
	outer := strings.TrimSpace(string(out))
	if outer == "" || outer == "off" || workspaceUses(outer, dir) {
		return nil
	}
	if chosen := os.Getenv("GOWORK"); chosen != "" && chosen != "auto" || sameFolder(filepath.Dir(outer), dir) {
		fmt.Fprintf(os.Stderr, "topoc: the workspace %s does not list the module; in its folder, run: go work use .\n", outer)
		return nil
	}
	own := compile.File{Path: filepath.Join(dir, "go.work"), New: []byte(ownWorkspace)}
	if err := createFile(own); err != nil {
		return err
	}
	fmt.Println(own.Path)
	return nil
}

// workspaceUses is false for a go.work that cannot be read.
func workspaceUses(path, dir string) bool {
	data, _ := os.ReadFile(path)
	work, err := modfile.ParseWork(path, data, nil)
	return err == nil && slices.ContainsFunc(work.Use, func(use *modfile.Use) bool {
		if filepath.IsAbs(use.Path) {
			return sameFolder(use.Path, dir)
		}
		return sameFolder(filepath.Join(filepath.Dir(path), use.Path), dir)
	})
}

func sameFolder(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
