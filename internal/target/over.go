package target

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/internal/call"
)

// Over returns base with the settings that c has in place of its own. Maps, such as params, are merged key by key.
// A credential belongs to its address, so none of base's is kept if c has another.
func (c Config) Over(base Config) (_ Config, err error) {
	merged := base.without(c)
	to := reflect.ValueOf(&merged).Elem()
	for _, field := range reflect.VisibleFields(to.Type()) {
		own := reflect.ValueOf(c).FieldByIndex(field.Index)
		if field.Anonymous || !field.IsExported() || own.IsZero() && !slices.Contains(c.cleared, field.Tag.Get("yaml")) {
			continue
		}
		setting := to.FieldByIndex(field.Index)
		if own.Kind() == reflect.Map && !own.IsZero() {
			own = mergedMaps(setting, own)
		}
		setting.Set(own)
	}
	if c.movesModelFrom(base) {
		inherited := maps.Clone(merged.Params)
		maps.DeleteFunc(inherited, func(name string, _ any) bool { _, isOwn := c.Params[name]; return isOwn })
		if key := call.CredentialIn(asJSON(inherited)); key != "" {
			return merged, fmt.Errorf("the target's params hold %s, which is for another address; give this one its own", key)
		}
	}
	if c.HTTP != nil && base.HTTP != nil {
		merged.HTTP, err = c.HTTP.over(*base.HTTP)
	}
	return merged, err
}

// Clear implements [config.Clearer], so that a variant can do without a setting of the target.
func (c *Config) Clear(key string) { c.cleared = append(c.cleared, key) }

func mergedMaps(layers ...reflect.Value) reflect.Value {
	all := reflect.MakeMap(layers[0].Type())
	for _, m := range layers {
		for key, value := range m.Seq2() {
			all.SetMapIndex(key, value)
		}
	}
	return all
}

func (h HTTP) over(base HTTP) (*HTTP, error) {
	h.Method, h.Events, h.Until = cmp.Or(h.Method, base.Method), cmp.Or(h.Events, base.Events), cmp.Or(h.Until, base.Until)
	moves := h.movesFrom(base)
	if h.Body == nil {
		h.Body = base.Body
		if key := call.CredentialIn(asJSON(h.Body)); key != "" && moves {
			return nil, fmt.Errorf("http: the target's body holds %s, which is for another address; give this one a body", key)
		}
	}
	if !moves { // any header may hold a key
		h.Headers = mergedMaps(reflect.ValueOf(base.Headers), reflect.ValueOf(h.Headers)).Interface().(map[string]string)
	}
	h.URL = cmp.Or(h.URL, base.URL)
	return &h, nil
}

func (h HTTP) movesFrom(base HTTP) bool { return h.URL != "" && originOf(h.URL) != originOf(base.URL) }

// movesModelFrom reports whether c sets another base_url. With none, a model is at its provider's own host.
func (c Config) movesModelFrom(base Config) bool {
	return (c.BaseURL != "" || slices.Contains(c.cleared, "base_url")) && c.BaseURL != base.BaseURL
}

// originOf returns an address as it was written, up to its path.
func originOf(address string) string {
	origin, _, _ := strings.Cut(strings.Replace(address, "://", ":", 1), "/")
	return origin
}

// IsApp reports whether the settings name a function, a command or a service, and not a model alone.
func (c Config) IsApp() bool { return c.Kind() != "" || c.HTTP != nil || c.Func != nil }

// without drops the settings that those of another would contradict.
func (c Config) without(other Config) Config {
	if other.System+other.SystemFile != "" || slices.Contains(other.cleared, "system") {
		c.System, c.SystemFile = "", ""
	}
	if other.Prompt+other.PromptFile+other.PromptFunction != "" {
		c.Prompt, c.PromptFile, c.PromptFunction = "", "", ""
	}
	if other.Kind() != "" || other.Func != nil {
		c.TLS = nil
	} else if other.HTTP != nil && (c.HTTP == nil || other.HTTP.movesFrom(*c.HTTP)) {
		c.TLS = c.TLS.WithoutCertificate()
	}
	if other.IsApp() {
		if !c.IsApp() { // a model's prompt is not meant for an app, which has its own
			c.System, c.SystemFile, c.Prompt, c.PromptFile, c.ExamplesFile = "", "", "", "", ""
		}
		c.Python, c.Node, c.Command, c.HTTP, c.Func = "", "", nil, nil, nil
		c.PromptFunction, c.Tools, c.MaxSteps = "", nil, nil
		c.BaseURL, c.APIKeyEnv, c.Headers = "", "", nil
	}
	if other.Model != "" && other.Model != c.Model && c.Model != "" {
		c.Price = nil
	}
	provider, _ := c.Split()
	otherProvider, _ := other.Split()
	if otherProvider != "" && provider != "" && otherProvider != provider && c.HTTP == nil {
		c.BaseURL, c.APIKeyEnv, c.Headers, c.Region, c.Project = "", "", nil, "", ""
		c.TLS = c.TLS.WithoutCertificate()
	}
	if other.movesModelFrom(c) {
		c.APIKeyEnv, c.Headers, c.TLS = "", nil, c.TLS.WithoutCertificate()
	}
	return c
}

// DiffersOnlyInDeclaredModel reports whether two targets differ, but only in the model and params that describe an app of
// its own and are not sent to it.
func (c Config) DiffersOnlyInDeclaredModel(other Config) bool {
	if c.Kind() == "" && c.HTTP == nil || c.Model == other.Model && reflect.DeepEqual(c.Params, other.Params) {
		return false
	}
	c.At, c.Model, c.Params, c.Price = other.At, other.Model, other.Params, other.Price
	return reflect.DeepEqual(c, other)
}
