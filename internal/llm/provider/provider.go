// Package provider opens a model by its provider's name.
package provider

import (
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/llm/anthropic"
	"github.com/gavel-eval/gavel/internal/llm/cloud"
	"github.com/gavel-eval/gavel/internal/llm/gemini"
	"github.com/gavel-eval/gavel/internal/llm/ollama"
	"github.com/gavel-eval/gavel/internal/llm/openai"
	"github.com/gavel-eval/gavel/internal/problem"
)

// providersFor lists the providers. A cloud speaks the format of a model's maker.
func providersFor(cfg llm.Config) []*llm.Provider {
	_, model := cfg.Split()
	return []*llm.Provider{
		openai.Provider, anthropic.Provider, gemini.Provider, ollama.Provider, cloud.Azure(), openai.Responses,
		cloud.Bedrock(cfg), cloud.Vertex(model),
	}
}

// Validate checks cfg without the environment or the network.
func Validate(cfg llm.Config) error {
	p, err := find(cfg)
	if err != nil {
		return err
	}
	return cfg.Validate(p)
}

// Open returns a client for cfg's model. A missing key or variable is a problem; no call is made.
func Open(s *llm.Session, cfg llm.Config) (*llm.Client, error) {
	p, err := find(cfg)
	if err != nil {
		return nil, err
	}
	return s.Open(p, cfg)
}

// Media returns which files cfg's model takes.
func Media(cfg llm.Config) llm.Media {
	p, err := find(cfg)
	if err != nil { // Validate reports it
		return llm.Media{}
	}
	return p.MediaOf(cfg)
}

// ValidateEmbeddings is [Validate] for an embedding model.
func ValidateEmbeddings(cfg llm.Config) error {
	p, err := findEmbeddings(cfg)
	if err != nil {
		return err
	}
	return cfg.Validate(p)
}

// OpenEmbeddings is [Open] for an embedding model.
func OpenEmbeddings(s *llm.Session, cfg llm.Config) (*llm.Client, error) {
	p, err := findEmbeddings(cfg)
	if err != nil {
		return nil, err
	}
	return s.Open(p, cfg)
}

func findEmbeddings(cfg llm.Config) (*llm.Provider, error) {
	p, err := find(cfg)
	if err != nil {
		return nil, err
	}
	if p.Embeddings == nil {
		return nil, cfg.At.Errorf(
			"%s: has no embedding models that Gavel can call; use openai:, azure:, gemini: or ollama:",
			p.Name,
		)
	}
	embeddings := *p
	embeddings.Connect, embeddings.ChargesForCaching = p.Embeddings, nil
	return &embeddings, nil
}

func find(cfg llm.Config) (*llm.Provider, error) {
	name, _ := cfg.Split()
	var names []string
	for _, p := range providersFor(cfg) {
		if p.Name == name {
			return p, nil
		}
		names = append(names, p.Name)
	}
	switch cfg.Model {
	case "":
		return nil, cfg.At.Errorf("no model is named; add model: provider:name, such as openai:gpt-5.4-mini-2026-03-17")
	case name:
		return nil, cfg.At.Errorf("model %q names no provider; write it as provider:name, such as openai:%s", name, name)
	}
	return nil, cfg.At.Errorf(
		"unknown provider %q (openai: with base_url serves any compatible server); %s",
		name,
		problem.Suggest(name, names),
	)
}
