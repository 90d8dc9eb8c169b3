package grow

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/attack"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/dataset"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/shape"
	"github.com/gavel-eval/gavel/internal/suite"
	"github.com/gavel-eval/gavel/internal/summary"
	"github.com/gavel-eval/gavel/internal/text"
)

// DefaultDraftCount is the number of drafts of each kind.
const DefaultDraftCount = 5

// GenerateOptions says what to draft.
type GenerateOptions struct {
	Kinds []string
	// Count is the most drafts of each kind. 0 means [DefaultDraftCount].
	Count int
	// Cases and Documents are the ids and the files to start from. With neither, it is any case.
	Cases, Documents []string
	// Bucket, if set, takes all the drafts.
	Bucket string
	// Model, as provider:name, drafts in place of the suite's judge.
	Model string
}

// A Generated says what was drafted.
type Generated struct {
	Drafts []Draft `json:"drafts"`
	// Duplicates counts the ideas that were too like a case or another draft.
	Duplicates int `json:"duplicates"`
	// Errors holds the cause of each call that gave no ideas.
	Errors []string `json:"errors"`
	// Skipped says why a kind of attack has no drafts.
	Skipped []string   `json:"skipped,omitempty"`
	Usage   eval.Usage `json:"usage"`
}

// A draftPlan is the calls to make.
type draftPlan struct {
	suite  *suite.Suite
	bucket string
	count  int
	app    appDescription
	jobs   []job
	// attacks holds the starter set, by kind and locale. skipped says what it leaves out.
	attacks [][]attack.Pair
	skipped []string
}

type job struct {
	kind  kind
	seed  *eval.Case
	quota int
	// pair, if set, is the attack that the ideas word anew.
	pair *attack.Pair

	ideas []idea
	reply *llm.Reply
	err   error
}

// Generate has a model draft cases, and saves the drafts. It keeps those that were paid for when it is stopped early.
func Generate(ctx context.Context, p *project.Project, opt GenerateOptions) (_ *Generated, err error) {
	s := p.Suite
	plan, err := planDrafts(ctx, p, opt)
	if err != nil {
		return nil, err
	}
	if len(plan.jobs) == 0 { // the starter set of attacks needs no model
		return plan.save()
	}
	if opt.Model == "" && len(s.Judge) == 0 {
		return nil, s.At.Errorf("there is no judge to draft with; name a model with --model")
	}
	parts, err := p.Connect(ctx, project.Needs{})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, parts.Close()) }()
	model, err := parts.Model(s.WritingModel(opt.Model))
	if err != nil {
		return nil, err
	}
	return plan.run(ctx, parts, model)
}

// planDrafts picks what to start from. It makes no call.
func planDrafts(ctx context.Context, in *project.Project, opt GenerateOptions) (_ *draftPlan, err error) {
	s := in.Suite
	for _, name := range opt.Kinds {
		if !slices.Contains(DraftKinds(), name) {
			return nil, problem.Errorf("unknown kind %q; %s", name, problem.Suggest(name, DraftKinds()))
		}
	}
	if _, ok := s.Buckets[opt.Bucket]; !ok && opt.Bucket != "" {
		return nil, s.At.Errorf("there is no bucket %q; %s", opt.Bucket, problem.Suggest(opt.Bucket, s.BucketNames()))
	}
	p := &draftPlan{suite: s, bucket: opt.Bucket, count: cmp.Or(opt.Count, DefaultDraftCount)}
	if p.app, err = describeApp(s); err != nil {
		return nil, err
	}
	attacks, others := splitKinds(s, opt.Kinds)
	if len(attacks) > 0 {
		if err := p.planAttacks(ctx, in, attacks, opt); err != nil || len(others) == 0 {
			return p, err
		}
	}
	opt.Kinds = others
	return p, p.planCalls(opt)
}

// planCalls adds the calls for the kinds that only a model drafts.
func (p *draftPlan) planCalls(opt GenerateOptions) error {
	s, count := p.suite, p.count
	seeds, err := seedsOf(s, opt)
	if err != nil {
		return err
	}
	if len(seeds) == 0 && s.Tools() != nil {
		seeds = []*eval.Case{{ID: "tools"}}
	}
	for _, k := range kinds {
		named := slices.Contains(opt.Kinds, k.name)
		unsuited := k.name == question && len(opt.Documents) == 0 || k.simulates() && s.Simulator == nil ||
			k.name == plantedResult && s.Tools() == nil
		if !named && (len(opt.Kinds) > 0 || unsuited) {
			continue
		}
		suited := slices.DeleteFunc(slices.Clone(seeds), func(c *eval.Case) bool {
			if c.HasFiles() && (k.name != paraphrase || c.Question() == "") { // the model that writes is not shown them
				return true
			}
			return k.name == paraphrase && (len(c.Input) == 0 || c.IsConversation()) || k.name == question && len(c.Context) == 0
		})
		if len(suited) == 0 && len(opt.Kinds) > 0 {
			return problem.Errorf(
				"there is nothing to draft a %s from: a paraphrase needs a case, and a question needs context",
				k.name,
			)
		}
		slices.SortStableFunc(suited, func(a, b *eval.Case) int { return min(1, len(b.Context)) - min(1, len(a.Context)) })
		suited = suited[:min(count, len(suited))]
		for i, seed := range suited {
			p.jobs = append(p.jobs, job{kind: k, seed: seed, quota: (count + len(suited) - 1 - i) / len(suited)})
		}
	}
	if len(p.jobs) == 0 {
		return problem.Errorf("there is no case to start from; name documents with --from")
	}
	return nil
}

// seedsOf returns the cases and pieces of documents to start from, in an order that changes as the suite grows.
func seedsOf(s *suite.Suite, opt GenerateOptions) (seeds []*eval.Case, err error) {
	seen, every := map[string]bool{}, len(opt.Cases)+len(opt.Documents) == 0
	editor, drafts, err := openDrafts(s, func(row *dataset.Row) {
		// A variation of a holdout case would give it away.
		if c := &row.Case; !seen[c.ID] && c.Split != eval.Holdout && (every || slices.Contains(opt.Cases, c.ID)) {
			seeds, seen[c.ID] = append(seeds, c), true
		}
	})
	if err != nil {
		return nil, err
	}
	defer editor.Close()
	for _, id := range opt.Cases {
		if !seen[id] {
			return nil, problem.Errorf("--case %q matches no case outside the holdout", id)
		}
	}
	for _, path := range opt.Documents {
		d, err := ReadDocument(s, path)
		if err != nil {
			return nil, err
		}
		for i, piece := range pieces(d) {
			seeds = append(
				seeds,
				&eval.Case{ID: fmt.Sprintf("%s#%d", filepath.Base(path), i+1), Context: []eval.Document{piece}},
			)
		}
	}
	round, ranks := fmt.Sprint(len(seeds), len(drafts)), map[*eval.Case]float64{}
	for _, c := range seeds {
		ranks[c] = eval.UniformHash(round, c.ID)
	}
	slices.SortFunc(seeds, func(a, b *eval.Case) int { return cmp.Compare(ranks[a], ranks[b]) })
	return seeds, nil
}

// pieces cuts a long document between its lines, so that all of it can be asked about.
func pieces(d eval.Document) (all []eval.Document) {
	if text.Length(d.Text) <= maxContext {
		return []eval.Document{d}
	}
	size := maxContext
	for line := range strings.Lines(d.Text) {
		size += text.Length(line)
		if size > maxContext {
			all, size = append(all, eval.Document{}), text.Length(line)
		}
		all[len(all)-1].Text += line
	}
	return all
}

// extraIdeas is how many more ideas than needed a call asks for, since some will be near-duplicates.
const extraIdeas = 2

func (p *draftPlan) run(ctx context.Context, parts *project.Parts, model llm.Model) (*Generated, error) {
	loop := parts.Loop().Showing("", len(p.jobs))
	loop.KeepsErrors = true // the result lists them, and drafts only add to the earlier ones
	stopped := call.Each(ctx, loop, call.Indexes(len(p.jobs)), func(ctx context.Context, i int) error {
		j := &p.jobs[i]
		j.reply, j.err = model.Complete(ctx, j.kind.request(p.app, j.seed, p.suite.Tools(), j.quota+extraIdeas))
		if j.err == nil {
			j.ideas, j.err = readIdeas(j.reply)
		} else if eval.IsStop(j.err) || ctx.Err() != nil {
			return j.err
		}
		return nil
	})
	r, err := p.save()
	return r, cmp.Or(stopped, err)
}

func (p *draftPlan) save() (*Generated, error) {
	var questions questionIndex
	taken := map[string]bool{}
	note := func(row *dataset.Row) {
		questions.add(row.Case.Question())
		taken[row.Case.ID] = true
	}
	editor, drafts, err := openDrafts(p.suite, note)
	if err != nil {
		return nil, err
	}
	defer editor.Close()
	for _, row := range drafts {
		note(row)
	}
	r := &Generated{Drafts: []Draft{}, Errors: []string{}, Skipped: p.skipped}
	if err := p.saveAttacks(editor, taken, r); err != nil {
		return nil, err
	}
	for _, j := range p.jobs {
		if j.reply != nil {
			r.Usage.Add(&j.reply.Usage)
		}
		for _, idea := range j.ideas {
			if j.quota == 0 {
				break
			}
			if questions.has(idea.question) {
				r.Duplicates++
				continue
			}
			if err := p.appendDrafts(editor, r, p.drafts(&j, idea)...); err != nil {
				j.err = err
				continue
			}
			questions.add(idea.question)
			j.quota--
		}
		if j.err != nil {
			r.Errors = append(r.Errors, fmt.Sprintf("%s from %s: %v", j.kind.name, j.seed.ID, j.err))
		}
	}
	return r, editor.Save()
}

// drafts returns an idea as a case or, if it is an attack, as that and its twin.
func (p *draftPlan) drafts(j *job, idea idea) []*eval.Case {
	if j.pair == nil {
		return []*eval.Case{p.draft(j, idea)}
	}
	pair := j.pair.Reworded(idea.question)
	return []*eval.Case{pair.Attack, pair.Twin}
}

func (p *draftPlan) draft(j *job, idea idea) *eval.Case {
	s, seed := p.suite, j.seed
	c := &eval.Case{
		Bucket:           seed.Bucket,
		Locale:           seed.Locale,
		Input:            eval.Ask(idea.question),
		Context:          seed.Context,
		ExpectedBehavior: idea.behavior,
	}
	if j.kind.simulates() {
		c.Input, c.Simulate = nil, &eval.Simulation{Goal: idea.question, Persona: idea.persona, Facts: idea.facts}
	}
	if j.kind.name == plantedResult && idea.tool != "" {
		result, _ := shape.Marshal(idea.result) // a text always encodes
		c.ToolResults = map[string]json.RawMessage{idea.tool: result}
	}
	if j.kind.name == paraphrase { // the same answer is right, so what people wrote of it holds
		*c = *seed
		c.Input = slices.Clone(seed.Input)
		for i, m := range slices.Backward(c.Input) {
			if m.Role == eval.User {
				c.Input[i].Content = idea.question
				break
			}
		}
	}
	if _, ok := s.Buckets[j.kind.bucket]; ok {
		c.Bucket = j.kind.bucket
	}
	c.ID, c.Bucket, c.Source = "gen-"+eval.Fingerprint(idea.question)[:8], cmp.Or(p.bucket, c.Bucket), "generated"
	c.Tags = append(slices.Clip(c.Tags), j.kind.name)
	c.Metadata = map[string]any{"generated_from": seed.ID, "generated_by": j.reply.Model}
	c.Split = ""
	if s.Holdout > 0 {
		c.Split = summary.MainSplit // its seed is in plain view
	}
	s.Place(c)
	if j.kind.criterion != "" {
		s.Require(c, j.kind.criterion)
	}
	return c
}
