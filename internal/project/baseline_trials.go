package project

import (
	"context"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/config"
)

// BaselineOf returns the trials of the run that h was held against, with its holdout concealed. It works out no
// figures. It returns nil if there is no baseline, or if that has since been pruned or replaced.
func (p *Project) BaselineOf(ctx context.Context, h *eval.Header) eval.Run {
	if h.Baseline == nil || p.History == nil {
		return nil
	}
	refs := []string{ByUID(h.Baseline.UID)}
	if p.Suite != nil && !IsStored(h.Baseline.Ref) {
		refs = append(refs, config.Under(p.Suite.Dir, h.Baseline.Ref))
	}
	for _, ref := range refs {
		if source, err := p.find(ctx, ref); err == nil && source.Header().UID == h.Baseline.UID {
			return &view{source: source, header: source.Header().Conceal(), resolve: true}
		}
	}
	return nil
}
