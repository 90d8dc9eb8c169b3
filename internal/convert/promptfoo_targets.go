package convert

import (
	"cmp"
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

// An outputShape says what promptfoo hands to assertions, where that is not the answer's text.
type outputShape struct {
	// parsed counts the providers whose JSON is parsed first, and plain the other models.
	parsed, plain int
	// hasTools is true if tool calls may be part of the output.
	hasTools bool
	// transform is the providers' code that changes the output.
	transform string
	// paths are those of the services whose answer is a part of their reply.
	paths []map[string]string
}

// providers returns each as a text or a mapping with an id.
func (c *converter) providers() (all []node) {
	for _, entry := range slices.Concat(c.root.get("providers").items(), c.root.get("targets").items()) {
		for _, provider := range c.loaded(entry).items() {
			if providerID(provider) == "" && len(provider.Map()) == 1 {
				for id, options := range provider.members() {
					settings := map[string]any{}
					maps.Copy(settings, mapOf(options))
					settings["id"] = id
					provider = provider.child(jsonOf(settings), nil, nil)
				}
			}
			c.sortKeys(provider, []string{"id", "label", "config", "delay", "transform"}, []string{"prompts", "env", "inputs"})
			transform := provider.get("transform")
			if len(all) > 0 && transform.Str != c.output.transform {
				c.gap(provider, "variants share their checks, so their providers need the same transform")
			}
			c.output.transform = transform.Str
			all = append(all, provider)
		}
	}
	return all
}

// convertTargets makes a variant of each pair of a provider and a prompt.
func (c *converter) convertTargets() {
	var variants yaml.MapSlice
	providers, prompts := c.providers(), c.prompts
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
		c.gap(c.root, "there is no provider to make a target of; add one")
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
	if strings.HasPrefix(providerID(provider), "exec:") {
		return "exec" // and so may a command
	}
	return providerID(provider)
}

func (c *converter) target(provider node, p prompt) map[string]any {
	if isService(provider) {
		return c.service(provider, p)
	}
	if settings := c.scriptTarget(provider, p); settings != nil {
		return settings
	}
	settings := map[string]any{}
	maps.Copy(settings, c.model(provider))
	addDefaults(settings, provider)
	maps.Copy(settings, c.promptSettings(p))
	c.output.hasTools = c.output.hasTools || provider.Get("config.tools").Exists()
	if jsonOf(settings).Get("params.response_format.type").Str == "json_schema" {
		c.output.parsed++
	} else {
		c.output.plain++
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
	if templateLogic().MatchString(address) {
		c.gap(n, "the address holds a template; write it with {question} or {metadata.NAME}")
	}
	return masked
}

// headers names a variable in place of each value that may be a key.
func (c *converter) headers(n node) map[string]string {
	headers := map[string]string{}
	for name, value := range n.members() {
		headers[name] = withVariables(value.String())
		if templateLogic().MatchString(headers[name]) {
			c.gap(value, "the header %s holds a template; write it with {metadata.NAME}", name)
		}
		if call.IsCredentialName(name) && !call.HasVariable(headers[name]) {
			variable := strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
			headers[name] = "${" + variable + "}"
			c.note(value, "the header %s was not copied; set %s to its value", name, variable)
		}
	}
	return headers
}

var (
	responsePath = text.Pattern(`^(?:\(?json\)?\s*=>\s*)?(?:json|data)((?:\??\.\w+|\[\d+\]|\[["']\w+["']\])+);?$`)
	pathSteps    = strings.NewReplacer("?", "", "[", ".", "]", "", `"`, "", "'", "")
	// bodyVariable is one that means more in a service's body than in a prompt.
	bodyVariable = text.Pattern(`\{\{\s*(prompt|sessionId|env\.\w+)\s*\}\}`)
)

func (c *converter) service(provider node, p prompt) map[string]any {
	cfg := provider.get("config")
	c.sortKeys(cfg, []string{"url", "method", "headers", "body", "transformResponse", "responseParser", "maxRetries"},
		strings.Fields(`request queryParams transformRequest validateStatus sessionParser session auth signatureAuth tls
			multipart tools tool_choice transformToolsFormat`))
	address := cfg.get("url")
	if !address.Exists() {
		address = provider.child(jsonOf(providerID(provider)), nil, nil)
	}
	if _, isChat := messagesIn(p.written); isChat || p.function != nil {
		c.gap(provider, "a service cannot be sent a chat prompt or a prompt function's; write its body by hand")
	}
	request := map[string]any{"url": c.address(address), "method": strings.ToUpper(cmp.Or(cfg.get("method").Str, "GET"))}
	if headers := cfg.get("headers"); headers.Exists() {
		request["headers"] = c.headers(headers)
	}
	if body := c.loaded(cfg.get("body")); body.Exists() {
		if gjson.Valid(body.Str) && gjson.Parse(body.Str).IsObject() {
			body = body.child(gjson.Parse(body.Str), nil, nil)
		}
		request["body"] = c.body(body, c.template(p.node, p.written, escapeBraces))
	}
	transform := cfg.get("transformResponse")
	if !transform.Exists() {
		transform = cfg.get("responseParser")
	}
	code, paths := strings.TrimSpace(transform.Str), map[string]string{"answer": "@this"}
	switch path := responsePath().FindStringSubmatch(code); {
	case path != nil:
		paths["answer"] = pathSteps.Replace(path[1])[1:]
		c.output.paths = append(c.output.paths, paths)
	case code == "" || code == "json":
		c.output.parsed++
	case code != "text":
		c.gap(transform, "transformResponse is code; say where the answer is with paths")
	}
	return map[string]any{"http": request, "paths": paths}
}

// bodyText converts a text of a service's body.
func (c *converter) bodyText(n node, prompt string) string {
	var converted strings.Builder
	end := 0
	for _, at := range bodyVariable().FindAllStringSubmatchIndex(n.Str, -1) {
		converted.WriteString(c.template(n, n.Str[end:at[0]], escapeBraces))
		end = at[1]
		switch name := n.Str[at[2]:at[3]]; name {
		case "prompt":
			converted.WriteString(prompt)
		case "sessionId":
			converted.WriteString("{session_id}")
		default:
			converted.WriteString("${" + strings.TrimPrefix(name, "env.") + "}")
		}
	}
	return converted.String() + c.template(n, n.Str[end:], escapeBraces)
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
		return c.bodyText(n, prompt)
	}
	return n.Value()
}

var writtenSetting = text.Pattern(`([\w-]+)"?\s*[:=]\s*"?[^\s"{&]`)

// holdsKey reports whether a body that is written as a text gives a credential a value of its own.
func holdsKey(body string) bool {
	isCredential := func(match []string) bool { return call.IsCredentialName(match[1]) }
	return slices.ContainsFunc(writtenSetting().FindAllStringSubmatch(body, -1), isCredential)
}
