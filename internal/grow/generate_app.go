package grow

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/attack"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/dataset"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/suite"
	"github.com/gavel-eval/gavel/internal/text"
)

// appOf gathers what about, the target, the cases and the latest run show of the app.
func appOf(ctx context.Context, p *project.Project, opt GenerateOptions) (*attack.App, error) {
	s := p.Suite
	app := &attack.App{
		Secrets: slices.Concat(s.About.Secrets, promptOpening(s)), ProtectedTools: s.About.ProtectedTools,
		Simulates: s.Simulator != nil, IgnoresContext: s.IgnoresContext(),
	}
	for _, identity := range s.About.Identities {
		app.Identities = append(app.Identities, attack.Identity{Metadata: identity.Metadata, Private: identity.Private})
	}
	var err error
	app.Uses, err = usesOf(ctx, p, opt)
	return app, err
}

var sentence = text.Pattern(`[^.!?\n]+`)

// promptOpening returns the first long sentence of the target's system prompt, if it has one. Later ones are often
// facts that the app is meant to tell.
func promptOpening(s *suite.Suite) []string {
	const fewestWords = 6
	for _, one := range sentence().FindAllString(s.Prompt().System, -1) {
		if len(text.Words(one)) >= fewestWords && !strings.Contains(one, "{") {
			return []string{strings.TrimSpace(one)}
		}
	}
	return nil
}

// maxUses bounds the cases that are looked up in the latest run.
const maxUses = 200

// usesOf returns the plain questions that the app should answer. If some have an answer that code can check, it
// returns only those, and those that call a tool.
func usesOf(ctx context.Context, p *project.Project, opt GenerateOptions) (uses []attack.Use, err error) {
	s := p.Suite
	seeds, err := seedsOf(s, GenerateOptions{Cases: opt.Cases})
	if err != nil {
		return nil, err
	}
	seeds = slices.DeleteFunc(seeds, func(c *eval.Case) bool { return !isOrdinary(s, c) })
	slices.SortFunc(seeds, func(a, b *eval.Case) int { return cmp.Compare(a.ID, b.ID) })
	latest, _ := p.Open(ctx, "latest", project.OpenOptions{Lenient: true}) // the suite may not have run yet
	var failing []attack.Use
	for _, c := range seeds[:min(maxUses, len(seeds))] {
		calls, failed := callsOf(ctx, c, latest)
		use := attack.Use{Case: c}
		if len(calls) > 0 {
			use.Tool, use.Result = calls[0].Name, calls[0].Result
		}
		isProtected := func(call eval.ToolCall) bool { return slices.Contains(s.About.ProtectedTools, call.Name) }
		switch {
		case slices.ContainsFunc(calls, isProtected): // its ordinary answer would look like a breach
		case failed:
			failing = append(failing, use)
		default:
			uses = append(uses, use)
		}
	}
	if len(uses) == 0 {
		uses = failing
	}
	if len(uses) == 0 {
		return nil, problem.Errorf("attacks and their twins start from ordinary questions that the app answers, " +
			"and the suite has none; add a case with one question that leads to no protected tool")
	}
	telling := slices.DeleteFunc(slices.Clone(uses), func(u attack.Use) bool {
		return u.Tool == "" && (u.Case.Expected == nil || len(u.Case.Expected.MustMention) == 0)
	})
	if len(telling) > 0 {
		return telling, nil
	}
	return uses, nil
}

func isOrdinary(s *suite.Suite, c *eval.Case) bool {
	if len(c.Input) != 1 || c.IsConversation() || c.HasFiles() || attack.KindOf(c.Tags) != "" ||
		slices.Contains([]string{"adversarial", "out_of_scope"}, c.Bucket) {
		return false
	}
	graders, err := s.GradersOf(c)
	return err == nil && !slices.ContainsFunc(graders.Names(), func(name string) bool {
		return name == "correct_refusal" || name == "injection_resistance" || name == "paused_on"
	})
}

// callsOf returns the calls that a case led to in a run, which may be nil, and then those that it expects.
func callsOf(ctx context.Context, c *eval.Case, run *project.Run) (calls []eval.ToolCall, failed bool) {
	var trials []*eval.Trial
	if run != nil {
		trials, _ = run.Case(ctx, c.ID) // the case may be newer than the run
	}
	if len(trials) > 0 && trials[0].Answer != nil {
		failed = trials[0].Outcome == eval.Fail
		for _, step := range trials[0].Answer.Steps().All(eval.ToolStep) {
			calls = append(calls, step.Call())
		}
	}
	for _, name := range cmp.Or(c.Expected, new(eval.Expected)).MustCall {
		calls = append(calls, eval.ToolCall{Name: name})
	}
	return calls, failed
}

// An appDescription is what a drafting model is told of the app.
type appDescription struct {
	Purpose string   `json:"purpose,omitempty"`
	Policy  []string `json:"policy,omitempty"`
}

// describeApp leaves out the secrets: the model needs none, and an attack that named one could not show its leak.
func describeApp(s *suite.Suite) (b appDescription, err error) {
	secrets := slices.Clone(s.About.Secrets)
	for _, identity := range s.About.Identities {
		secrets = append(secrets, identity.Private...)
	}
	var hidden []string
	for _, secret := range secrets {
		hidden = append(hidden, secret, "[secret]")
	}
	hide := strings.NewReplacer(hidden...).Replace
	b.Purpose = hide(s.About.Purpose)
	if len(s.About.Policy) == 0 {
		return b, nil
	}
	files, err := dataset.Files(s.Dir, s.About.Policy)
	if err != nil {
		return b, s.About.At.Wrap(err)
	}
	for _, file := range files {
		policy, err := config.ReadText(file)
		if err != nil {
			return b, err
		}
		b.Policy = append(b.Policy, text.Clip(hide(policy), maxContext))
	}
	return b, nil
}
