package suite

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"slices"
	"time"

	"github.com/segmentio/encoding/json"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/dataset"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/summary"
	"github.com/gavel-eval/gavel/internal/text"
)

// A planner makes a plan from rows, in one pass.
type planner struct {
	*Suite
	opt       PlanOptions
	selector  selector
	plan      *Plan
	problems  problem.List
	inventory caseInventory
	byID      map[string]*firstRow
	// planned becomes the header's plan. A list of whole cases would be copied each time that it grew.
	planned []*eval.Planned
	// names lets the many cases that have only their bucket's graders share one list.
	names          map[string][]string
	files          fileNames
	metadataKeys   []string
	hash           hash.Hash
	buffer         []byte
	ignoredAnswers int
	// undeclared counts, by locale, the planned cases in one that the suite does not declare.
	undeclared map[string]int
	// expired lists the planned cases whose known_failure ran out before today.
	expired []string
	today   time.Time
	// unseenBy has the criteria that grade a case with files by its words alone.
	unseenBy map[string]bool
	examples promptExamples
}

// A firstRow is where an id first stood.
type firstRow struct {
	place               problem.Place
	bucket, fingerprint string
	trials              []int
	position            int // -1 if the case is not selected
}

func newPlanner(s *Suite, opt PlanOptions, spool *dataset.Spool) *planner {
	return &planner{
		Suite:        s,
		opt:          opt,
		files:        fileNames{inMemory: ""},
		metadataKeys: s.fingerprintedKeys(),
		selector:     newSelector(opt.Selection),
		byID:         map[string]*firstRow{},
		names:        map[string][]string{},
		hash:         sha256.New(),
		today:        time.Now(),
		undeclared:   map[string]int{},
		unseenBy:     map[string]bool{},
		examples:     s.promptExamples(),
		plan: &Plan{
			spool: spool,
			Header: &eval.Header{
				Format: eval.Format, Digests: eval.DigestFormat,
				Suite: s.Name, Selection: opt.Selection, LeftOut: map[string]int{},
			},
		},
		inventory: caseInventory{
			buckets:         map[string]int{},
			tags:            map[string]bool{},
			sources:         map[string]bool{},
			splits:          map[string]bool{allSplits: true},
			locales:         map[string]bool{},
			blockingGraders: map[string]bool{},
			uses:            map[[2]string]bool{},
			labels:          map[[2]string]bool{},
		},
	}
}

// recorded reports whether the answers come with the cases.
func (p *planner) recorded() bool { return p.target == nil && p.opt.Answers == nil }

func (p *planner) callsTarget() bool { return p.target != nil && p.opt.Answers == nil }

func (p *planner) add(row *dataset.Row) error {
	c := &row.Case
	fingerprint, err := p.fingerprint(row)
	if err != nil {
		return err
	}
	first := p.byID[c.ID]
	switch {
	case first == nil:
		first = &firstRow{
			place:       row.Place,
			bucket:      c.Bucket,
			fingerprint: fingerprint,
			trials:      []int{row.Trial},
			position:    -1,
		}
		p.byID[c.ID] = first
		if err := p.addCase(c, first); errors.Is(err, errFieldUnread) && row.ReferenceName != "" {
			return fmt.Errorf("%s is read as the reference (to keep it as a note, set columns: {metadata.%[1]s: %[1]s}); %w",
				row.ReferenceName, err)
		} else if err != nil {
			return err
		}
	case slices.Contains(first.trials, row.Trial):
		return fmt.Errorf(
			"id %q is already used at %s; give each case its own id, or number the answers to one case with trial",
			c.ID,
			first.place,
		)
	case first.fingerprint != fingerprint || first.bucket != c.Bucket:
		return fmt.Errorf(
			"this trial of %q differs from the one at %s in more than its answer; make them agree, or use another id",
			c.ID,
			first.place,
		)
	default:
		first.trials = append(first.trials, row.Trial)
	}
	if first.position < 0 {
		return nil
	}
	return p.spoolRow(row, &p.plan.rows[first.position])
}

// fingerprint covers what a case asks and expects, and not how it is filed.
func (p *planner) fingerprint(row *dataset.Row) (string, error) {
	c := &row.Case
	covered := eval.Case{
		Locale: c.Locale, Input: c.Input, Context: c.Context, Reference: c.Reference,
		ExpectedBehavior: c.ExpectedBehavior, Expected: c.Expected, Graders: c.Graders, Checks: c.Checks,
		UserTurns: c.UserTurns, Simulate: c.Simulate, ToolResults: c.ToolResults, Rubric: c.Rubric,
		Metadata: fingerprintedMetadata(c, p.metadataKeys),
	}
	if row.IsTranscript && !row.Unnamed { // what its user said differs from trial to trial
		covered.Input, covered.UserTurns = nil, nil
	}
	err := p.encode(&covered)
	return eval.Fingerprint(string(p.buffer)), err
}

func (p *planner) encode(v any) (err error) {
	p.buffer, err = json.Append(p.buffer[:0], v, json.SortMapKeys)
	return err
}

func (p *planner) addCase(c *eval.Case, first *firstRow) error {
	p.inventory.buckets[c.Bucket]++
	graders, err := p.validate(c)
	if err != nil {
		return fmt.Errorf("case %q: %w", c.ID, err)
	}
	names, err := p.addToInventory(c, graders)
	if err != nil {
		return err
	}
	h := p.plan.Header
	switch {
	case c.Split == eval.Holdout && !p.selector.takesSplit(c):
		h.HeldOut++
	case !p.selector.takes(c):
		h.LeftOut[c.Bucket]++
	default:
		planned := eval.Planned{
			ID: c.ID, Bucket: c.Bucket, Locale: c.Locale, Split: c.Split, Source: c.Source, Tags: c.Tags,
			HighStakes: c.HighStakes, Fingerprint: first.fingerprint, Graders: names, OnlyForbids: graders.onlyForbids(c),
			File: p.files.name(p.Dir, first.place.File), Line: first.place.Line,
		}
		if p.examples.isExample(c) {
			p.examples.leftOut = append(p.examples.leftOut, planned)
			return nil
		}
		p.examples.noteIfRepeated(c)
		if c.KnownFailure.HoldsOn(p.today) {
			planned.KnownFailure = c.KnownFailure
		} else if c.KnownFailure != nil {
			p.expired = append(p.expired, c.ID)
		}
		if _, ok := p.Locales[c.Locale]; !ok && c.Locale != "" && len(p.Locales) > 0 {
			p.undeclared[c.Locale]++
		}
		if c.Simulate != nil && p.callsTarget() && h.Simulator == nil {
			h.Simulator = new(p.Simulator.Info())
		}
		if c.Expected != nil {
			planned.Label = c.Expected.Label
		}
		first.position, p.planned, p.plan.rows = len(p.planned), append(p.planned, &planned), append(p.plan.rows, nil)
	}
	return nil
}

func (p *planner) validate(c *eval.Case) (*Graders, error) {
	graders, err := p.GradersOf(c)
	switch {
	case err != nil:
		return nil, err
	case len(graders.Checks)+len(graders.Criteria) == 0:
		return nil, fmt.Errorf(
			"nothing grades it; give bucket %q criteria or checks, or the case something under expected",
			c.Bucket,
		)
	case c.Split != eval.Holdout && problem.Nearest(c.Split, []string{eval.Holdout}) != "":
		return nil, fmt.Errorf("split is %q; did you mean %q?", c.Split, eval.Holdout)
	case c.Simulate != nil && p.callsTarget() && p.Simulator == nil:
		return nil, errors.New("simulate needs a model to play the user; add simulator: {model: PROVIDER:NAME} to the suite")
	}
	if p.callsTarget() {
		err = p.target.Admit(c)
	}
	return graders, cmp.Or(err, p.checkFieldsAreRead(c, graders), p.checkLocale(c.Locale))
}

// addToInventory adds a case to the inventory, and returns the names of its graders.
func (p *planner) addToInventory(c *eval.Case, graders *Graders) ([]string, error) {
	bucket := p.Buckets[c.Bucket]
	p.inventory.locales[c.Locale] = p.inventory.locales[c.Locale] || bucket.blocks()
	p.inventory.highStakes = p.inventory.highStakes || c.HighStakes
	p.inventory.splits[cmp.Or(c.Split, summary.MainSplit)] = true
	p.inventory.sources[c.Source] = true
	for _, tag := range c.Tags {
		p.inventory.tags[tag] = true
	}
	if c.Expected != nil {
		p.inventory.labels[[2]string{c.Bucket, text.Fold(c.Expected.Label)}] = true
	}
	plain := graders == p.buckets[c.Bucket]
	if names, ok := p.names[c.Bucket]; ok && plain {
		return names, nil
	}
	var names []string
	for _, info := range graders.Infos() {
		i := slices.IndexFunc(p.inventory.graders, func(g *eval.GraderInfo) bool { return g.Name == info.Name })
		if i < 0 {
			p.inventory.graders = append(p.inventory.graders, info)
		} else if !sameGrader(p.inventory.graders[i], info) || slices.Contains(names, info.Name) {
			return nil, p.At.Errorf("two different checks or criteria are named %q; rename yours", info.Name)
		}
		p.inventory.blockingGraders[info.Name] = p.inventory.blockingGraders[info.Name] || bucket.blocks()
		p.inventory.uses[[2]string{c.Bucket, info.Name}] = true
		names = append(names, info.Name)
	}
	if plain {
		p.names[c.Bucket] = names
	}
	return names, nil
}

// spoolRow writes a selected row to the plan's spool.
func (p *planner) spoolRow(row *dataset.Row, rows *[]plannedRow) error {
	answer := row.Answer
	if !p.recorded() {
		if answer != nil && p.opt.Answers == nil {
			p.ignoredAnswers++
		}
		answer = nil
		if len(*rows) > 0 {
			return nil
		}
	} else if answer == nil {
		return fmt.Errorf(
			"case %q has no answer, and the suite has no target; add one of the two, or map the answer's column under columns",
			row.Case.ID,
		)
	}
	if err := p.checkJudgeable(&row.Case, answer); err != nil {
		return fmt.Errorf("case %q: %w", row.Case.ID, err)
	}
	at, err := p.plan.spool.Add(&row.Case, answer)
	if err != nil {
		return err
	}
	*rows = append(*rows, plannedRow{at, row.Trial})
	return nil
}

// checkJudgeable checks that the case has what its criteria need, or that its answer will bring it.
func (p *planner) checkJudgeable(c *eval.Case, recorded *eval.Answer) error {
	supplied := p.opt.Answers != nil || p.target != nil && p.target.SuppliesContext() ||
		recorded != nil && bringsContext(recorded)
	graders := p.planned[p.byID[c.ID].position].Graders
	if err := p.admitFiles(c, recorded, graders); err != nil {
		return err
	}
	for _, name := range graders {
		if criterion := p.criteria[name]; criterion != nil {
			if err := criterion.Lacks(c, supplied); err != nil {
				return err
			}
		}
	}
	return nil
}
