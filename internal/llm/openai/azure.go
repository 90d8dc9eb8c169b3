package openai

import (
	"strings"

	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/llm/wire"
)

// Azure is the azure: provider, whose model names are those of deployments.
var Azure = &llm.Provider{
	Name:              "azure",
	ExampleURL:        "https://RESOURCE.openai.azure.com",
	Reserved:          Provider.Reserved,
	MaxTokensParams:   Provider.MaxTokensParams,
	Schema:            Provider.Schema,
	Cache:             Provider.Cache,
	ChargesForCaching: chargesForCaching,
	Media:             chatMedia,
	Embeddings: func(conn llm.Connection) (llm.Backend, error) {
		return embeddings(conn, strings.TrimSuffix(azurePath(conn), path), "Api-Key")
	},
	Connect: func(conn llm.Connection) (llm.Backend, error) {
		root, _, _ := strings.Cut(azurePath(conn), "/openai/")
		return connect(conn, root+"/openai/v1", wire.Format{
			Path: azurePath(conn), KeyHeader: "Api-Key",
			NotFound: "check base_url, and that the model's name is that of a deployment",
		})
	},
}

// azurePath chooses the v1 API, unless the address asks for a dated version. The deployment is always
// the model's, whichever one a pasted address names.
func azurePath(conn llm.Connection) string {
	root := wire.Root(conn, path, "/v1")
	if i := strings.LastIndex(root+"/", "/openai/"); i >= 0 {
		root = root[:i]
	}
	if strings.HasPrefix(conn.BaseURL.Query().Get("api-version"), "20") {
		return root + "/openai/deployments/" + conn.Model + path
	}
	return root + "/openai/v1" + path
}
