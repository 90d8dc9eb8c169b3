package judge

import (
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/script"
)

// In returns judges that know the suite's folder, so that their code is part of their identity.
func In(dir string, members ...Config) []Config {
	members = slices.Clone(members)
	for i := range members {
		if c := &members[i]; c.isFunction() {
			c.dir = dir
		} else {
			c.Cascade = In(dir, c.Cascade...)
		}
	}
	return members
}

// Addresses returns the settings that say where judges are reached, as they were written.
func Addresses(members ...Config) (written []string) {
	for _, c := range members {
		written = slices.Concat(written, []string{c.BaseURL}, c.Addresses(), Addresses(c.Cascade...))
	}
	return written
}

// cacheIdentity is what a function's verdicts are cached under: its settings, its code and where it is sent.
func (c Config) cacheIdentity(info eval.PartInfo, dir string, getenv func(string) string) string {
	parts := []string{info.Fingerprint, c.Digest(dir)}
	// The digest has only a function's own file.
	if info.Code != "" && (c.Kind() == script.Command || info.Code != script.Code(dir, c.Source)) {
		parts = append(parts, info.Code)
	}
	for _, written := range c.Addresses() {
		if address := call.Address(written, getenv); address != "" && call.HasVariable(written) {
			parts = append(parts, address)
		}
	}
	return eval.Fingerprint(parts...)
}
