package convert

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/suite"
	"github.com/gavel-eval/gavel/internal/text"
)

// A named is the settings that one provider, or one prompt, gives the target.
type named struct {
	name     string
	settings map[string]any
}

// convertTargets makes a variant of each pair of a provider and a prompt.
func (c *converter) convertTargets(root node) {
	prompts := c.prompts(root.get("prompts"))
	var variants yaml.MapSlice
	providers := slices.Concat(root.get("providers").items(), root.get("targets").items())
	for _, provider := range providers {
		for _, prompt := range prompts {
			names := []string{cmp.Or(provider.get("label").Str, nameOfProvider(provider))}
			if len(providers) == 1 {
				names = nil
			}
			if len(prompts) > 1 {
				names = append(names, prompt.name)
			}
			name := strings.ReplaceAll(strings.Join(names, "+"), ",", " ")
			if name == suite.AllVariants || slices.ContainsFunc(variants, func(v yaml.MapItem) bool { return v.Key == name }) {
				name += "-" + strconv.Itoa(len(variants)+1)
			}
			variants = append(variants, yaml.MapItem{Key: name, Value: c.target(provider, prompt)})
		}
	}
	switch len(variants) {
	case 0:
		c.gap(root, "there is no provider to make a target of; add one")
	case 1:
		c.set("target", variants[0].Value)
	default:
		c.Variants = len(variants)
		c.set("variants", variants)
	}
}

func providerID(provider node) string { return cmp.Or(provider.Str, provider.get("id").Str) }

func isService(provider node) bool { return strings.HasPrefix(providerID(provider), "http") }

func nameOfProvider(provider node) string {
	if isService(provider) {
		return "http" // an address may hold a key
	}
	return providerID(provider)
}

func (c *converter) target(provider node, prompt named) map[string]any {
	if isService(provider) {
		return c.service(provider, prompt)
	}
	settings := c.model(provider)
	maps.Copy(settings, prompt.settings)
	return settings
}

// providerPrefixes maps the start of promptfoo's ids to Gavel's providers. A longer start comes first.
var providerPrefixes = [][2]string{
	{"openai:chat:", "openai:"},
	{"openai:responses:", "openai-responses:"},
	{"openai:embeddings:", "openai:"},
	{"openai:embedding:", "openai:"},
	{"openai:", "openai:"},
	{"anthropic:messages:", "anthropic:"},
	{"anthropic:", "anthropic:"},
	{"google:", "gemini:"},
	{"vertex:", "vertex:"},
	{"bedrock:converse:", "bedrock:"},
	{"bedrock:", "bedrock:"},
	{"azure:chat:", "azure:"},
	{"azureopenai:chat:", "azure:"},
	{"ollama:chat:", "ollama:"},
	{"ollama:embeddings:", "ollama:"},
	{"ollama:", "ollama:"},
}

func (c *converter) model(provider node) map[string]any {
	settings, params, id := map[string]any{}, map[string]any{}, providerID(provider)
	i := slices.IndexFunc(providerPrefixes, func(p [2]string) bool { return strings.HasPrefix(id, p[0]) })
	if i < 0 {
		c.gap(provider, "this provider has no equivalent; write its target as a model, a function, a command or a service")
		return settings
	}
	settings["model"] = providerPrefixes[i][1] + strings.TrimPrefix(id, providerPrefixes[i][0])
	c.allowOnly(provider, "id", "label", "config")
	for key, value := range provider.get("config").members() {
		switch {
		case key == "apiBaseUrl":
			settings["base_url"] = c.address(value)
		case key == "apiHost":
			settings["base_url"] = "https://" + c.address(value)
		case key == "apiKeyEnvar":
			settings["api_key_env"] = value.Str
		case key == "apiKey" && envReference().MatchString(value.Str):
			settings["api_key_env"] = envReference().FindStringSubmatch(value.Str)[1]
		case key == "headers":
			settings["headers"] = c.headers(value)
		case key == "tools" && value.IsArray():
			settings["tools"] = value.Value()
		case key == "passthrough":
			maps.Copy(params, new(call.Secrets).MaskSettings(mapOf(value)))
		case call.IsCredentialName(key) || key == "accessKeyId":
			c.Notes = append(
				c.Notes,
				value.at.Errorf("%s was not copied; put it in a variable, and name that in api_key_env", key).Error(),
			)
		case strings.Contains(value.Raw, "file://") || strings.Contains(value.Raw, "{{") || strings.ToLower(key) != key && key != "maxOutputTokens":
			c.gap(value, "%s was not converted; write it under params if the provider's API takes it", key)
		default:
			maps.Copy(params, new(call.Secrets).MaskSettings(map[string]any{key: value.Value()}))
		}
	}
	if len(params) > 0 {
		settings["params"] = params
	}
	return settings
}

func mapOf(n node) map[string]any {
	values, _ := n.Value().(map[string]any)
	return values
}

var envReference = text.Pattern(`\{\{\s*env\.(\w+)\s*\}\}`)

func withVariables(s string) string { return envReference().ReplaceAllString(s, "$${$1}") }

func (c *converter) address(n node) string {
	address := withVariables(n.Str)
	masked := call.MaskURL(address)
	if masked != address {
		c.gap(n, "the address may hold a key, which was not copied; write ${VARIABLE} in its place")
	}
	return masked
}

// headers names a variable in place of each value that may be a key.
func (c *converter) headers(n node) map[string]string {
	headers := map[string]string{}
	for name, value := range n.members() {
		headers[name] = withVariables(value.String())
		if call.IsCredentialName(name) && !call.HasVariable(headers[name]) {
			variable := strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
			headers[name] = "${" + variable + "}"
			c.Notes = append(
				c.Notes,
				value.at.Errorf("the header %s was not copied; set %s to its value", name, variable).Error(),
			)
		}
	}
	return headers
}

var (
	responsePath = text.Pattern(`^json((?:\.\w+|\[\d+\])+)$`)
	pathIndex    = text.Pattern(`\[(\d+)\]`)
)

func (c *converter) service(provider node, prompt named) map[string]any {
	c.allowOnly(provider, "id", "label", "config")
	cfg := provider.get("config")
	c.allowOnly(cfg, "url", "method", "headers", "body", "transformResponse")
	address := cfg.get("url")
	if !address.Exists() {
		address = provider.child(jsonOf(providerID(provider)), nil, nil)
	}
	if prompt.settings["system"] != nil {
		c.gap(provider, "a service cannot be sent a chat prompt; write its body by hand")
	}
	request := map[string]any{"url": c.address(address), "method": cmp.Or(cfg.get("method").Str, "GET")}
	if headers := cfg.get("headers"); headers.Exists() {
		request["headers"] = c.headers(headers)
	}
	if body := cfg.get("body"); body.Exists() {
		request["body"] = c.body(body, fmt.Sprint(prompt.settings["prompt"]))
	}
	settings, transform := map[string]any{"http": request}, cfg.get("transformResponse")
	if path := responsePath().FindStringSubmatch(transform.Str); path != nil {
		settings["paths"] = map[string]string{"answer": pathIndex().ReplaceAllString(path[1], ".$1")[1:]}
	} else if transform.Exists() {
		c.gap(transform, "transformResponse is code; say where the answer is with paths")
	}
	return settings
}

func (c *converter) body(n node, prompt string) any {
	switch {
	case n.IsObject():
		members := map[string]any{}
		for key, value := range n.members() {
			if call.IsCredentialName(key) && !envReference().MatchString(value.Str) {
				c.gap(value, "%s may be a key, and was not copied; add it as ${VARIABLE}", key)
			} else {
				members[key] = c.body(value, prompt)
			}
		}
		return members
	case n.IsArray():
		items := []any{}
		for _, item := range n.items() {
			items = append(items, c.body(item, prompt))
		}
		return items
	case n.Type == gjson.String && holdsKey(n.Str):
		c.gap(n, "the body may hold a key, and was not copied; write it with ${VARIABLE} in its place")
		return "{question}"
	case n.Type == gjson.String:
		return c.template(n, n.Str, map[string]string{"prompt": prompt}, escapeBraces)
	}
	return n.Value()
}

var writtenSetting = text.Pattern(`([\w-]+)"?\s*[:=]\s*"?[^\s"{&]`)

// holdsKey reports whether a body that is written as a text gives a credential a value of its own.
func holdsKey(body string) bool {
	isCredential := func(match []string) bool { return call.IsCredentialName(match[1]) }
	return slices.ContainsFunc(writtenSetting().FindAllStringSubmatch(body, -1), isCredential)
}
