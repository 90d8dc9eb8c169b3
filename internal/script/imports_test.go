package script_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/gavel-eval/gavel/internal/script"
)

func TestCodeFollowsTheProjectsImports(t *testing.T) {
	dir := t.TempDir()
	write := func(name, code string) {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(code), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	python, node := script.Source{Python: "judge:grade"}, script.Source{Node: "judge.mjs:grade"}
	files := []struct {
		source     script.Source
		name, code string
		isImported bool
	}{
		{python, "judge.py", "import os, rules as r\ndef grade():\n  from pkg import (\n    a,\n    b,\n  )\n", true},
		{python, "rules.py", "import judge\r\nfrom pkg.deep.c import *\r\n", true},
		{python, "pkg/__init__.py", "", true},
		{python, "pkg/a.py", "from . import d", true},
		{python, "pkg/b.py", "", true},
		{python, "pkg/d.py", "", true},
		{python, "pkg/deep/c.py", "from ..e import f", true},
		{python, "pkg/e.py", "", true},
		{python, "app.py", "import judge", false},
		{node, "judge.mjs", "import {a} from './lib/a.js'\nimport 'node:fs'", true},
		{node, "lib/a.ts", `const b = require("../b")`, true},
		{node, "b/index.js", "", true},
		{node, "app.mjs", "", false},
	}
	for _, f := range files {
		write(f.name, f.code)
	}
	for _, f := range files {
		before := script.CodeWithImports(dir, f.source)
		write(f.name, f.code+"\nedited")
		if changed := script.CodeWithImports(dir, f.source) != before; changed != f.isImported {
			t.Errorf("after an edit to %s, the code has changed: %t", f.name, changed)
		}
	}
}
