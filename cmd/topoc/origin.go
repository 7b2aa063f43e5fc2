package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"
)

const modulePath = "github.com/topoc-dev/topoc"

// goVersion is the oldest release of Go that builds a new module.
const goVersion = "1.26.0"

const passFrom = "pass --from with the folder of a clone of " + modulePath

// An origin says where a new module gets topoc from.
type origin struct {
	version     string
	replacement module.Version // a folder has no version
}

func checkoutOrigin(dir string) (origin, error) {
	abs, err := filepath.Abs(dir)
	if err != nil {
		return origin{}, err
	}
	data, err := os.ReadFile(filepath.Join(abs, "go.mod"))
	if err != nil || modfile.ModulePath(data) != modulePath {
		return origin{}, fmt.Errorf("%s is not a checkout of topoc: it has no go.mod for %s", dir, modulePath)
	}
	return origin{version: "v0.0.0", replacement: module.Version{Path: abs}}, nil
}

// ownOrigin finds the source that this program was built from.
func ownOrigin() (origin, error) {
	var built debug.Module
	if info, ok := debug.ReadBuildInfo(); ok {
		built = info.Main
	}
	// Only a module that was downloaded has a checksum. A build in a clone has
	// a version too, but perhaps of a commit that exists nowhere else.
	if fork := built.Replace; fork != nil && fork.Sum != "" {
		return origin{built.Version, module.Version{Path: fork.Path, Version: fork.Version}}, nil
	}
	if built.Sum != "" {
		return origin{version: built.Version}, nil
	}
	// The path is relative after a build with -trimpath.
	if _, file, _, _ := runtime.Caller(0); filepath.IsAbs(file) {
		if o, err := checkoutOrigin(filepath.Join(filepath.Dir(file), "..", "..")); err == nil {
			return o, nil
		}
	}
	if v := built.Version; built.Replace == nil && semver.IsValid(v) && semver.Build(v) == "" && !module.IsPseudoVersion(v) {
		return origin{version: v}, nil
	}
	return origin{}, errors.New("cannot find the source that this topoc was built from; " + passFrom)
}

func (o origin) goMod(path string) ([]byte, error) {
	f := new(modfile.File)
	err := errors.Join(
		f.AddModuleStmt(path),
		f.AddGoStmt(goVersion),
		f.AddTool(modulePath+"/cmd/topoc"),
		f.AddRequire(modulePath, o.version),
	)
	if o.replacement.Path != "" {
		err = errors.Join(err, f.AddReplace(modulePath, "", o.replacement.Path, o.replacement.Version))
	}
	return modfile.Format(f.Syntax), err
}

// goSum returns a checkout's checksums, which spare the go command from asking for them.
func (o origin) goSum() []byte {
	if o.replacement.Path == "" || o.replacement.Version != "" {
		return nil
	}
	sums, _ := os.ReadFile(filepath.Join(o.replacement.Path, "go.sum"))
	return sums
}
