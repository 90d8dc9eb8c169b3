package layout

import (
	"path"
	"slices"
	"strings"
	"testing"

	"go/ast"
)

// doors names, for each way to read a run or to connect a part, the folders that may use it.
var doors = map[string][]string{
	// Reading a run.
	"store.OpenRunFile": {"internal/project"},
	".FindTraffic":      {"internal/project"},
	"summary.Of":        {"internal/project"},
	".Continue":         {"internal/project", "internal/run"}, // the engine adds trials to a stored run
	// Connecting parts.
	"llm.NewSession":          {"internal/project"},
	"call.NewSession":         {"internal/llm"},
	".OpenTarget":             {"internal/project"},
	".OpenJudge":              {"internal/project"},
	".StartChecks":            {"internal/project"},
	".OpenEmbedder":           {"internal/project"},
	"embedding.Open":          {"internal/suite"},
	"provider.OpenEmbeddings": {"internal/embedding"},
	".Cache":                  {"internal/project"},
	"judge.New":               {"internal/suite"},
	"provider.Open":           {"internal/project", "internal/judge", "internal/target"},
}

func TestOnlyTheProjectOpensRunsAndConnectsParts(t *testing.T) {
	used := map[string]bool{}
	for _, file := range goFiles(t) {
		dir := path.Dir(file)
		if strings.HasSuffix(file, "_test.go") {
			continue
		}
		for _, call := range calls(t, file) {
			door := call
			if doors[door] == nil {
				door = path.Ext(call)
			}
			allowed := doors[door]
			used[door] = true
			if allowed != nil && !slices.Contains(allowed, dir) {
				t.Errorf("%s calls %s; use project.Open or project.Connect", file, call)
			}
		}
	}
	for door := range doors {
		if !used[door] {
			t.Errorf("nothing calls %s, so its rule guards nothing; name what took its place", door)
		}
	}
}

// calls returns a file's calls of methods and of other packages' functions, as "x.Name".
func calls(t *testing.T, file string) (names []string) {
	for node := range ast.Preorder(parse(t, file, 0)) {
		call, isCall := node.(*ast.CallExpr)
		if !isCall {
			continue
		}
		if selector, ok := call.Fun.(*ast.SelectorExpr); ok {
			owner, _ := selector.X.(*ast.Ident)
			names = append(names, owner.String()+"."+selector.Sel.Name)
		}
	}
	return names
}
