package project

import (
	"context"

	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/target"
)

// ProbeService sends one question to a service that has no suite yet, and listens for its trace.
func ProbeService(ctx context.Context, env config.Env, url, listen, question string) (*target.Probe, error) {
	session, err := llm.NewSession(call.Options{Env: env})
	if err != nil {
		return nil, err
	}
	defer session.Close()
	return target.ProbeService(ctx, session, url, listen, question)
}
