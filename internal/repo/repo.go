// Package repo reads the state of the git repository that a suite is in.
package repo

import (
	"context"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/sync/errgroup"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/config"
)

// State describes the repository around dir, or returns nil if there is none, or no git.
//
// Files depends on the tracked files' contents alone, so committing or staging changes nothing.
// It leaves out the files that match ignore: paths or globs, absolute or relative to dir.
func State(ctx context.Context, dir string, ignore []string) *eval.Git {
	git := func(in string, stdin string, args ...string) (string, error) {
		cmd := exec.CommandContext(ctx, "git", append([]string{"--no-optional-locks", "-C", in}, args...)...)
		cmd.Stdin = strings.NewReader(stdin)
		out, err := cmd.Output()
		return string(out), err
	}
	dir, err := filepath.Abs(dir)
	root := Root(dir)
	if err != nil || root == "" {
		return nil
	}
	var status, staged string
	var group errgroup.Group
	group.Go(func() (err error) {
		status, err = git(
			root,
			"",
			"status",
			"--porcelain=v2",
			"--branch",
			"--no-ahead-behind",
			"--no-renames",
			"--untracked-files=no",
			"-z",
		)
		return err
	})
	group.Go(func() (err error) {
		staged, err = git(root, "", "ls-files", "--stage", "-z")
		return err
	})
	if group.Wait() != nil {
		return nil
	}
	state, blobs := new(eval.Git), map[string]string{}
	for entry := range strings.SplitSeq(staged, "\x00") {
		if fields, path, ok := strings.Cut(entry, "\t"); ok {
			blobs[path] = strings.Fields(fields)[1]
		}
	}
	var changed []string
	for entry := range strings.SplitSeq(status, "\x00") {
		if commit, ok := strings.CutPrefix(entry, "# branch.oid "); ok && commit != "(initial)" {
			state.Commit = commit
		} else if path := changedPath(entry); path != "" {
			state.Dirty, blobs[path] = true, "changed"
			if info, err := os.Stat(filepath.Join(root, path)); err != nil {
				delete(blobs, path)
			} else if info.Mode().IsRegular() {
				changed = append(changed, path)
			}
		}
	}
	if len(changed) > 0 {
		out, err := git(root, strings.Join(changed, "\n"), "hash-object", "--stdin-paths")
		hashes := strings.Fields(out)
		if err != nil || len(hashes) != len(changed) {
			return nil
		}
		for i, path := range changed {
			blobs[path] = hashes[i]
		}
	}
	state.Files = fingerprint(blobs, root, dir, ignore)
	return state
}

// changedPath returns the path in an entry of git's status that is changed or unmerged, or "".
func changedPath(entry string) string {
	kind, _, _ := strings.Cut(entry, " ")
	if n := map[string]int{"1": 9, "u": 11}[kind]; n > 0 {
		fields := strings.SplitN(entry, " ", n)
		return fields[len(fields)-1]
	}
	return ""
}

func fingerprint(blobs map[string]string, root, dir string, ignore []string) string {
	for _, pattern := range ignore {
		if pattern, err := filepath.Rel(root, config.Under(dir, pattern)); err == nil {
			maps.DeleteFunc(
				blobs,
				func(path, _ string) bool { return doublestar.MatchUnvalidated(filepath.ToSlash(pattern), path) },
			)
		}
	}
	var parts []string
	for _, path := range slices.Sorted(maps.Keys(blobs)) {
		parts = append(parts, path, blobs[path])
	}
	return eval.Fingerprint(parts...)
}

// Root returns the top folder of the repository that holds dir, or "".
func Root(dir string) string {
	dir, err := filepath.Abs(dir)
	for err == nil {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			break
		}
		dir = parent
	}
	return ""
}
