package convert

import (
	"maps"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/text"
)

// A providerKind maps the start of promptfoo's ids to one of Gavel's providers.
type providerKind struct {
	start, provider string
	// address and key are those of a service that has OpenAI's API.
	address, key string
}

// providerKinds has a longer start first.
var providerKinds = []providerKind{
	{start: "openai:responses:", provider: "openai-responses"},
	{start: "openai:", provider: "openai"},
	{start: "anthropic:", provider: "anthropic"},
	{start: "google:", provider: "gemini"},
	{start: "vertex:", provider: "vertex"},
	{start: "bedrock:", provider: "bedrock"},
	{start: "azure:", provider: "azure"},
	{start: "azureopenai:", provider: "azure"},
	{start: "ollama:", provider: "ollama"},
	{"openrouter:", "openai", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"},
	{"groq:", "openai", "https://api.groq.com/openai/v1", "GROQ_API_KEY"},
	{"deepseek:", "openai", "https://api.deepseek.com/v1", "DEEPSEEK_API_KEY"},
	{"mistral:", "openai", "https://api.mistral.ai/v1", "MISTRAL_API_KEY"},
	{"togetherai:", "openai", "https://api.together.xyz/v1", "TOGETHER_API_KEY"},
	{"fireworks:", "openai", "https://api.fireworks.ai/inference/v1", "FIREWORKS_API_KEY"},
	{"cerebras:", "openai", "https://api.cerebras.ai/v1", "CEREBRAS_API_KEY"},
	{"perplexity:", "openai", "https://api.perplexity.ai", "PERPLEXITY_API_KEY"},
	{"xai:", "openai", "https://api.x.ai/v1", "XAI_API_KEY"},
	{"hyperbolic:", "openai", "https://api.hyperbolic.xyz/v1", "HYPERBOLIC_API_KEY"},
	{"github:", "openai", "https://models.github.ai/inference", "GITHUB_TOKEN"},
	{"huggingface:chat:", "openai", "https://router.huggingface.co/v1", "HF_TOKEN"},
	{"litellm:", "openai", "http://localhost:4000", "LITELLM_API_KEY"},
	{"localai:", "openai", "http://localhost:8080/v1", ""},
}

var (
	// apiName stands between the provider and the model in an id.
	apiName  = text.Pattern(`^(chat|messages|converse|embeddings?):`)
	otherAPI = text.Pattern(`^(assistant|image|realtime|video|agents?|completion|responses|moderation|live|kb):`)
	// reasoningModel is one to which promptfoo sends neither a temperature nor max_tokens.
	reasoningModel = text.Pattern(`(^|/)(o[134]|gpt-[5-9]|codex-mini)`)
	// claudeWithTemperature matches the models that came before Anthropic dropped that parameter.
	claudeWithTemperature = text.Pattern(`claude-(3|[a-z]+-4(-[0-6])?(-\d{8}|-latest|$))`)
	// keyVariable is a key that is written as a variable's name.
	keyVariable = text.Pattern(`^(?:\{\{\s*env\.|\$\{)(\w+)\s*\}\}?$`)
)

var (
	// chatParams are the settings that promptfoo sends to OpenAI's chat API.
	chatParams = strings.Fields(`temperature max_tokens max_completion_tokens top_p seed stop presence_penalty
		frequency_penalty reasoning_effort response_format tool_choice service_tier verbosity user metadata store`)
	// camelParams are those that Google's and Amazon's APIs take under the same names.
	camelParams = strings.Fields(`maxOutputTokens topP topK stopSequences generationConfig safetySettings maxTokens`)
	// idleSettings change neither a request's body nor a verdict.
	idleSettings = strings.Fields(`apiKeyRequired maxRetries omitDefaults apiVersion deployment deploymentName
		showThinking timeout timeoutMs`)
)

// model converts a provider that is a model. It returns nil for any other.
func (c *converter) model(provider node) map[string]any {
	id := c.withEnvironment(provider, providerID(provider))
	i := slices.IndexFunc(providerKinds, func(k providerKind) bool { return strings.HasPrefix(id, k.start) })
	if i < 0 && envReference().MatchString(id) {
		return nil // the variable is listed
	} else if i < 0 {
		c.gap(provider, "this provider has no equivalent; write its target as a model, a function, a command or a service")
		return nil
	}
	kind := providerKinds[i]
	name := apiName().ReplaceAllString(strings.TrimPrefix(id, kind.start), "")
	if kind.provider == "ollama" {
		name = strings.TrimPrefix(name, "completion:")
	}
	if api := otherAPI().FindStringSubmatch(name); api != nil {
		c.gap(provider, "the %s API has no equivalent; name a chat model, or write a function target", api[1])
	}
	settings := map[string]any{"model": kind.provider + ":" + name}
	if kind.address != "" && !provider.Get("config.apiBaseUrl").Exists() {
		settings["base_url"] = kind.address
		if kind.key != "" {
			settings["api_key_env"] = kind.key
		}
	}
	params := map[string]any{}
	for key, value := range provider.get("config").members() {
		c.modelSetting(settings, params, kind, key, value)
	}
	if kind.provider == "azure" {
		c.completeAzure(provider, settings)
	}
	if len(params) > 0 {
		settings["params"] = params
	}
	return settings
}

func (c *converter) modelSetting(settings, params map[string]any, kind providerKind, key string, value node) {
	switch {
	case slices.Contains(idleSettings, key) || value.isEmpty():
	case key == "apiBaseUrl":
		settings["base_url"] = c.address(value)
	case key == "apiHost" && kind.provider == "openai":
		settings["base_url"] = "https://" + c.address(value) + "/v1"
	case key == "apiHost":
		settings["base_url"] = "https://" + strings.TrimPrefix(c.address(value), "https://")
	case key == "region":
		settings["region"] = value.Str
	case key == "projectId":
		settings["project"] = value.Str
	case key == "apiKeyEnvar":
		settings["api_key_env"] = value.Str
	case key == "apiKey" && keyVariable().MatchString(value.Str):
		settings["api_key_env"] = keyVariable().FindStringSubmatch(value.Str)[1]
	case key == "headers":
		settings["headers"] = c.headers(value)
	case key == "tools":
		settings["tools"] = c.tools(value)
	case key == "passthrough":
		maps.Copy(params, new(call.Secrets).MaskSettings(mapOf(value)))
	case call.IsCredentialName(key) || key == "accessKeyId":
		c.note(value, "%s was not copied; put it in a variable, and name that in api_key_env", key)
	case key == "response_format" && kind.provider == "openai-responses", key == "functions":
		c.gap(value, "%s was not converted; write it as the provider's API takes it, under params or tools", key)
	case kind.start == "openai:" && strings.ToLower(key) == key && !slices.Contains(chatParams, key) && !value.IsObject():
		c.note(value, "%s was left out, since promptfoo does not send it", key)
	default:
		value = c.loaded(value)
		isParam := strings.ToLower(key) == key || kind.provider != "openai" && slices.Contains(camelParams, key)
		if !isParam || strings.Contains(value.Raw, "file://") || variable().MatchString(value.Raw) {
			c.gap(value, "%s was not converted; write it under params if the provider's API takes it", key)
		} else if key == "response_format" {
			params[key] = value.Value() // a schema may well have a field named password
		} else {
			maps.Copy(params, new(call.Secrets).MaskSettings(map[string]any{key: value.Value()}))
		}
	}
}

func (c *converter) completeAzure(provider node, settings map[string]any) {
	address, hasAddress := settings["base_url"].(string)
	if !hasAddress {
		address = "https://${AZURE_API_HOST}"
	}
	if version := provider.Get("config.apiVersion"); version.Exists() {
		address = strings.TrimSuffix(address, "/") + "?api-version=" + version.String()
	}
	settings["base_url"] = address
	if settings["api_key_env"] == nil {
		settings["api_key_env"] = "AZURE_API_KEY"
	}
}

// tools returns those that are functions. Any other is run by the provider, and may hold a key.
func (c *converter) tools(list node) []any {
	var tools []any
	for _, entry := range c.loaded(list).items() {
		for _, tool := range c.loaded(entry).items() {
			isFunction := tool.get("function").Exists() || tool.get("input_schema").Exists() || tool.get("parameters").Exists()
			if !isFunction || tool.get("headers").Exists() || tool.get("authorization").Exists() {
				c.gap(tool, "a tool that is not a plain function was not copied; add it by hand, with ${VARIABLE} for any key")
				continue
			}
			tools = append(tools, tool.Value())
		}
	}
	return tools
}

// addDefaults adds the parameters that promptfoo sends to a target unless it is told otherwise.
func addDefaults(settings map[string]any, provider node) {
	model, _ := settings["model"].(string)
	api, name, _ := strings.Cut(model, ":")
	params, _ := settings["params"].(map[string]any)
	defaults := map[string]any{}
	isOpenAI := api == "openai" || api == "azure"
	switch {
	case isOpenAI && reasoningModel().MatchString(name):
		delete(params, "temperature")
		delete(params, "max_tokens")
	case provider.Get("config.omitDefaults").Bool() || reasoningModel().MatchString(name):
	case isOpenAI && params["max_completion_tokens"] != nil:
		defaults["temperature"] = 0
	case isOpenAI:
		defaults = map[string]any{"temperature": 0, "max_tokens": 1024}
	case api == "openai-responses":
		defaults = map[string]any{"temperature": 0, "max_output_tokens": 1024}
	case api == "anthropic" && claudeWithTemperature().MatchString(name) && params["thinking"] == nil:
		defaults["max_tokens"] = 1024
		if params["top_p"] == nil {
			defaults["temperature"] = 0
		}
	}
	maps.Copy(defaults, params)
	delete(settings, "params")
	if len(defaults) > 0 {
		settings["params"] = defaults
	}
}

// withEnvironment fills in the variables of the environment that a provider's id holds.
func (c *converter) withEnvironment(n node, id string) string {
	return envReference().ReplaceAllStringFunc(id, func(use string) string {
		name := envReference().FindStringSubmatch(use)[1]
		value := c.options.Getenv(name)
		if value == "" || call.IsCredentialName(name) {
			c.gap(n, "the model's name comes from %s; set that variable, and convert again", name)
			return use
		}
		c.note(n, "the model's name was taken from %s", name)
		return value
	})
}
