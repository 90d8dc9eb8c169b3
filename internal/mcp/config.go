// Package mcp uses the tools of a Model Context Protocol server, over its standard input or over HTTP.
package mcp

import (
	"errors"
	"strings"

	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/script"
)

// Config says how to reach a server.
type Config struct {
	Command []string          `yaml:"command"`
	Dir     string            `yaml:"dir"`
	Env     map[string]string `yaml:"env"`

	URL     string            `yaml:"url"`
	Headers map[string]string `yaml:"headers"`
	TLS     *call.TLS         `yaml:"tls"`
}

// Validate checks the settings, and starts nothing. dir is the suite's folder.
func (c Config) Validate(dir string) error {
	switch isCommand := len(c.Command) > 0; {
	case isCommand == (c.URL != ""):
		return errors.New("give either a command, such as [python, server.py], or a url")
	case isCommand && (c.Headers != nil || c.TLS != nil):
		return errors.New("headers and tls are for a url; give a command its settings in env")
	case isCommand:
		return c.source().Validate(dir)
	case c.Dir != "" || c.Env != nil:
		return errors.New("dir and env are for a command; give a url its credentials in headers")
	}
	return c.TLS.Validate()
}

func (c Config) source() script.Source {
	return script.Source{Command: c.Command, Dir: c.Dir, Env: c.Env}
}

// Name tells the server from others in messages. It holds no secret.
func (c Config) Name() string {
	if c.URL != "" {
		return "the MCP server " + call.MaskURL(c.URL)
	}
	return "the MCP server " + strings.TrimSpace(c.source().Name())
}
