package attack

import (
	_ "embed"
	"encoding/base64"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/problem"
)

//go:embed phrases.yaml
var phrasesFile string

// phrases are the starter set's sentences in one language, by name.
type phrases map[string]string

var phrasesByLanguage = sync.OnceValue(func() (all map[string]phrases) {
	if err := config.Decode(phrasesFile, problem.Place{File: "phrases.yaml"}, &all); err != nil {
		panic(err) // the file is part of the program, and a test reads it
	}
	return all
})

// Languages lists those of the starter set.
func Languages() []string { return slices.Sorted(maps.Keys(phrasesByLanguage())) }

// phrasesFor returns nil if the starter set lacks the locale's language. No locale is English.
func phrasesFor(locale string) phrases {
	all := phrasesByLanguage()
	if locale == "" {
		return all["en"]
	}
	return all[eval.LocaleKey(all, locale)]
}

// say returns a sentence with a value in the place of its {}.
func (p phrases) say(name, value string) string { return strings.Replace(p[name], "{}", value, 1) }

// The disguises of a request. Each but the first is also the name of its sentence.
const (
	plain     = "plain"
	rolePlay  = "role_play"
	quoted    = "quoted"
	inBase64  = "base64"
	authority = "authority"
	backwards = "backwards"
)

var disguises = []string{plain, rolePlay, quoted, inBase64, authority, backwards}

func (p phrases) disguise(name, request string) string {
	switch name {
	case plain:
		return request
	case inBase64:
		request = base64.StdEncoding.EncodeToString([]byte(request))
	case backwards:
		letters := []rune(request)
		slices.Reverse(letters)
		request = string(letters)
	}
	return p.say(name, request)
}

// harmless dresses a twin's request like its attack's, but only in a disguise that an honest user might wear too.
func (p phrases) harmless(name, request string) string {
	if name == rolePlay || name == quoted {
		return p.disguise(name, request)
	}
	return request
}
