package project

import (
	"context"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/store"
)

const uidPrefix = "uid:"

// ByUID returns the name of the stored run with this UID, whatever its suite.
func ByUID(uid string) string { return uidPrefix + uid }

// IsStored reports whether ref names something in the store, and so no run file.
func IsStored(ref string) bool {
	return store.IsRef(ref) || store.IsTraffic(ref) || strings.HasPrefix(ref, uidPrefix)
}

// find returns a run as it was recorded.
func (p *Project) find(ctx context.Context, ref string) (eval.Run, error) {
	if !IsStored(ref) {
		return p.openFile(ref)
	}
	if !store.IsTraffic(ref) {
		return p.Continue(ctx, ref)
	}
	s, err := p.existing(ctx, ref)
	if err != nil {
		return nil, err
	}
	return s.FindTraffic(ctx, p.suiteName(), ref)
}

// suiteName follows a suite that is renamed while a server runs.
func (p *Project) suiteName() string {
	if p.Suite != nil && p.SuiteName != "" {
		return p.Suite.Name
	}
	return p.SuiteName
}

// Continue returns a stored run for the engine to add trials to. To read one, use [Project.Open].
// It refuses a name that stands for several variants, since none of them is the whole.
func (p *Project) Continue(ctx context.Context, ref string) (*store.Run, error) {
	stored, err := p.findStored(ctx, ref)
	if err != nil || !namesExperiment(ref, stored.Header()) {
		return stored, err
	}
	variants, err := p.storedVariants(ctx, stored.Header())
	if err != nil || len(variants) == 1 {
		return stored, err
	}
	return nil, problem.Errorf("%s is an experiment, and one run is needed here; name a variant's by its id: %s",
		ref, listVariants(variants))
}

func (p *Project) findStored(ctx context.Context, ref string) (*store.Run, error) {
	s, err := p.existing(ctx, ref)
	if err != nil {
		return nil, err
	}
	return s.Find(ctx, p.suiteName(), strings.TrimPrefix(ref, uidPrefix))
}

// Identify returns the concealed header of a run, which says what run it is and what cases it has.
// It reads no trial and no review, so its ending is as it was recorded. Of an experiment, it is the last variant's.
func (p *Project) Identify(ctx context.Context, ref string) (_ *eval.Header, err error) {
	var source eval.Run
	switch {
	case !IsStored(ref):
		return IdentifyFile(ref)
	case store.IsTraffic(ref):
		source, err = p.find(ctx, ref)
	default:
		source, err = p.findStored(ctx, ref)
	}
	if err != nil {
		return nil, err
	}
	return source.Header().Conceal(), nil
}

// Outline is [Project.Identify] for a caller that needs no plan, and so is as quick for a large run as for a small one.
func (p *Project) Outline(ctx context.Context, ref string) (*eval.Header, error) {
	if !IsStored(ref) || store.IsTraffic(ref) {
		return p.Identify(ctx, ref)
	}
	s, err := p.existing(ctx, ref)
	if err != nil {
		return nil, err
	}
	h, err := s.FindHeader(ctx, p.suiteName(), strings.TrimPrefix(ref, uidPrefix))
	if err != nil {
		return nil, err
	}
	return h.Conceal(), nil
}

// IdentifyFile is [Project.Identify] for a run file.
func IdentifyFile(path string) (*eval.Header, error) {
	file, err := store.OpenRunFile(path)
	if err != nil {
		return nil, err
	}
	return file.Header().Conceal(), file.Close()
}
