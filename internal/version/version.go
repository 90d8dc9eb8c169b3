// Package version names this build of Gavel.
package version

import (
	"fmt"
	"os"
	"runtime/debug"
	"sync"
)

const module = "github.com/gavel-eval/gavel"

// release is set by the linker in release builds.
var release string

// String returns the release, or else the module version that the Go toolchain recorded.
func String() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append([]*debug.Module{&info.Main}, info.Deps...) {
			if m.Path == module && m.Version != "" {
				return m.Version
			}
		}
	}
	return "(devel)"
}

// Build returns a text that differs between any two programs whose code may differ. Builds from edited source share
// their version, so outside a release it also has the size and the time of the program's file.
func Build() string {
	if release != "" {
		return release
	}
	return String() + fileStamp()
}

// fileStamp is read once, since a new build may replace the file while this one runs.
var fileStamp = sync.OnceValue(func() string {
	path, _ := os.Executable() // without it, the next call fails
	file, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprint(" ", file.Size(), " ", file.ModTime().UnixNano())
})
