package project

import (
	"context"

	"github.com/gavel-eval/gavel/internal/media"
)

// Files returns what finds the bytes of the files that cases, answers and labels name.
func (p *Project) Files() (files media.Library) {
	if p.Suite != nil {
		files.Dir = p.Suite.Dir
	}
	if h := p.History; h != nil {
		files.Stored = func(ctx context.Context, hash string) ([]byte, error) {
			s, err := h.StoreIfAny(ctx)
			if s == nil {
				return nil, err
			}
			return s.File(ctx, hash)
		}
	}
	return files
}
