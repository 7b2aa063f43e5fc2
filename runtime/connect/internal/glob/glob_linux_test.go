package glob_test

import (
	"errors"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// obeyPermissions makes the modes of files bind the calling goroutine, even as root.
// Its thread gives up all capabilities, and ends with it.
func obeyPermissions(t *testing.T) {
	runtime.LockOSThread()
	var none [2]unix.CapUserData
	succeeds(t, unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]))
}

func TestUnreadableFolder(t *testing.T) {
	inTree(t, "logs/open/a.log", "logs/shut/b.log", "other/.shut/c.log", "other/d.log")
	for _, folder := range []string{"logs/shut", "other/.shut"} {
		succeeds(t, os.Chmod(folder, 0))
		t.Cleanup(func() { succeeds(t, os.Chmod(folder, 0o700)) })
	}
	obeyPermissions(t)
	for _, pattern := range []string{"logs/shut/*", "logs/*/*.log", "logs/*/b.log", "logs/**/*.log", "**/b.log", "logs/**"} {
		if _, err := expand(pattern); !errors.Is(err, fs.ErrPermission) || !strings.Contains(err.Error(), "logs/shut") {
			t.Errorf("%s gives the error %v", pattern, err)
		}
	}
	// These have no need to enter one.
	expandsTo(t, map[string]string{"logs/*": "logs/open logs/shut", "logs/o*/*": "logs/open/a.log", "other/**/*.log": "other/d.log"})
}

func TestNamesThatAreNotUTF8(t *testing.T) {
	inTree(t, "caf\xe9/men\xfc.log")
	for _, pattern := range []string{"*/*.log", "**/*.log", "caf\xe9/*", "*/men\xfc.*"} {
		if got, err := expand(pattern); err != nil || !slices.Equal(got, []string{"caf\xe9/men\xfc.log"}) {
			t.Errorf("%q gives %q, %v", pattern, got, err)
		}
	}
}
