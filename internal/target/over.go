package target

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
)

// Over returns base with the settings that c has in place of its own. Maps, such as params, are merged key by key.
func (c Config) Over(base Config) Config {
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
	if c.HTTP != nil && base.HTTP != nil {
		merged.HTTP = c.HTTP.over(*base.HTTP)
	}
	return merged
}

// Clear implements [config.Clearer], so that a variant can do without a setting of the target.
func (c *Config) Clear(key string) { c.cleared = append(c.cleared, key) }

func mergedMaps(maps ...reflect.Value) reflect.Value {
	all := reflect.MakeMap(maps[0].Type())
	for _, m := range maps {
		for key, value := range m.Seq2() {
			all.SetMapIndex(key, value)
		}
	}
	return all
}

func (h HTTP) over(base HTTP) *HTTP {
	h.Method, h.Events, h.Until = cmp.Or(h.Method, base.Method), cmp.Or(h.Events, base.Events), cmp.Or(h.Until, base.Until)
	if h.Body == nil {
		h.Body = base.Body
	}
	// The headers may hold a key, which goes only to the address that it was written for.
	if h.URL == "" || originOf(h.URL) == originOf(base.URL) {
		h.Headers = mergedMaps(reflect.ValueOf(base.Headers), reflect.ValueOf(h.Headers)).Interface().(map[string]string)
	}
	h.URL = cmp.Or(h.URL, base.URL)
	return &h
}

// originOf returns an address as it was written, up to its path.
func originOf(address string) string {
	origin, _, _ := strings.Cut(strings.Replace(address, "://", ":", 1), "/")
	return origin
}

// without drops the settings that those of another would contradict.
func (c Config) without(other Config) Config {
	if other.System+other.SystemFile != "" || slices.Contains(other.cleared, "system") {
		c.System, c.SystemFile = "", ""
	}
	if other.Prompt+other.PromptFile != "" {
		c.Prompt, c.PromptFile = "", ""
	}
	if other.Kind() != "" || other.HTTP != nil || other.Func != nil {
		c.Python, c.Node, c.Command, c.HTTP, c.Func = "", "", nil, nil, nil
		c.System, c.SystemFile, c.Prompt, c.PromptFile, c.Tools, c.MaxSteps = "", "", "", "", nil, nil
		c.BaseURL, c.APIKeyEnv, c.Headers = "", "", nil
	}
	if other.Model != "" && other.Model != c.Model && c.Model != "" {
		c.Price = nil
	}
	provider, _ := c.Split()
	otherProvider, _ := other.Split()
	if otherProvider != "" && provider != "" && otherProvider != provider {
		c.BaseURL, c.APIKeyEnv, c.Headers, c.Region, c.Project = "", "", nil, "", ""
	}
	if other.BaseURL != "" && c.BaseURL != "" && other.BaseURL != c.BaseURL { // a key goes only to its own endpoint
		c.APIKeyEnv, c.Headers = "", nil
	}
	return c
}

// DiffersInVain reports whether two targets differ, but only in the model and params that describe an app of
// its own and are not sent to it.
func (c Config) DiffersInVain(other Config) bool {
	if c.Kind() == "" && c.HTTP == nil || c.Model == other.Model && reflect.DeepEqual(c.Params, other.Params) {
		return false
	}
	c.At, c.Model, c.Params, c.Price = other.At, other.Model, other.Params, other.Price
	return reflect.DeepEqual(c, other)
}
