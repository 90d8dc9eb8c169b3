// Package sample draws answers for people to label, with [Draw]: at random, or where the judge is least sure.
//
// A sample holds no verdict and needs no store, so raters on other machines get it with the repository.
package sample

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/label"
	"github.com/gavel-eval/gavel/internal/problem"
)

const extension = ".jsonl"

// A Sample is answers, or pairs, in an order of which every start is as fair a sample as the whole.
type Sample struct {
	Name, Path string
	// Tasks holds one for each answer and criterion. Those of one answer are together.
	Tasks []*Task
	files *label.Files
	// setAside holds the rows whose criterion is gone.
	setAside eval.SetAside
}

// A Task is one thing to label.
type Task struct {
	label.Subject
	// Run is the UID of the run that it was drawn from, followed by what the sample was kept to, such as tags.
	Run string
	// Origin is that of its labels.
	Origin label.Origin
	Drawn  time.Time
	// id is the subject's, which takes a hash of its texts to make.
	id string
}

// Key names the task in forms and sheets. It starts with letters, so no spreadsheet takes it for a number.
func (t *Task) Key() string { return "key" + eval.Fingerprint(t.Run, t.id)[:12] }

// textKey is the key in sheets that were written when a task was known by its texts alone.
func (t *Task) textKey() string {
	key := t.Subject.Key().ByText()
	id := eval.Fingerprint(key.Case, key.Criterion, key.Digest, t.Case.Question())
	return "key" + eval.Fingerprint(t.Run, id)[:12]
}

func folder(files *label.Files) string { return filepath.Join(files.Dir, "labels", "samples") }

// Names lists the suite's samples.
func Names(files *label.Files) (names []string, err error) {
	entries, err := os.ReadDir(folder(files))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, e := range entries {
		if name, ok := strings.CutSuffix(e.Name(), extension); ok && !e.IsDir() && !strings.HasPrefix(name, ".") {
			names = append(names, name)
		}
	}
	return names, err
}

// ErrNone is in the error of [Open] when there is no such sample.
var ErrNone = errors.New("no such sample")

// Open reads the named sample.
func Open(files *label.Files, name string) (*Sample, error) {
	names, err := Names(files)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(names, name) {
		return nil, problem.Errorf("%w as %q in %s; %s lists them", ErrNone, name, folder(files), hint.Gavel("label"))
	}
	s := newSample(files, name)
	var problems problem.List
	for l, err := range files.ReadPaths([]string{s.Path}) {
		switch {
		case problems.Add(err):
		case l.Standing != "":
			s.setAside = files.AddUnused(s.setAside, l)
		default:
			t := &Task{Subject: l.Subject, Run: l.Run, Origin: label.Random, Drawn: l.Time, id: l.ID()}
			if l.Origin == label.Doubtful {
				t.Origin = label.Doubtful
			}
			s.Tasks = append(s.Tasks, t)
		}
	}
	if err := problems.Err(); err != nil {
		return nil, err
	}
	if len(s.Tasks) == 0 && len(s.setAside) > 0 {
		return nil, s.setAsideError()
	}
	if len(s.Tasks) == 0 {
		return nil, problem.Place{File: s.Path}.Errorf("holds no answers; delete it, and draw the sample again")
	}
	return s, nil
}

var errSetAside = errors.New("has answers to label by a criterion that is gone")

func (s *Sample) setAsideError() error {
	return problem.Errorf("the sample %s %w. %s", s.Name, errSetAside, s.setAside)
}

// SetAside returns the labels, and the samples' rows, that count nowhere. What cannot be read is left to
// the calls that need it.
func SetAside(files *label.Files) (aside eval.SetAside) {
	paths, _ := files.Paths()
	names, _ := Names(files)
	for _, name := range names {
		paths = append(paths, newSample(files, name).Path)
	}
	for l, err := range files.ReadPaths(paths) {
		if err == nil && (l.Standing == label.Gone || l.Standing == label.Rescaled) {
			aside = files.AddUnused(aside, l)
		}
	}
	return aside
}

func newSample(files *label.Files, name string) *Sample {
	return &Sample{Name: name, Path: filepath.Join(folder(files), name+extension), files: files}
}

// All reads every sample, the newest first. With an error, it still returns those that could be read.
// It leaves out those whose criteria are all gone: see [SetAside].
func All(files *label.Files) (all []*Sample, err error) {
	var problems problem.List
	names, err := Names(files)
	problems.Add(err)
	for _, name := range names {
		s, err := Open(files, name)
		if !errors.Is(err, errSetAside) && !problems.Add(err) {
			all = append(all, s)
		}
	}
	slices.SortStableFunc(all, func(a, b *Sample) int { return b.Tasks[0].Drawn.Compare(a.Tasks[0].Drawn) })
	return all, problems.Err()
}

func (s *Sample) save() error {
	if len(s.setAside) > 0 { // those rows would be lost
		return s.setAsideError()
	}
	rows := make([]*label.Label, len(s.Tasks))
	for i, t := range s.Tasks {
		rows[i] = &label.Label{Subject: t.Subject, Origin: t.Origin, Run: t.Run, Time: t.Drawn}
	}
	return s.files.WriteBlank(s.Path, rows)
}

func (s *Sample) cases() map[string]bool {
	ids := map[string]bool{}
	for _, t := range s.Tasks {
		ids[t.Case.ID] = true
	}
	return ids
}

// Find returns the position of the task with this key, or -1.
func (s *Sample) Find(key string) int {
	return slices.IndexFunc(s.Tasks, func(t *Task) bool { return t.Key() == key })
}

// Record writes a rater's label, as they typed it. The receipt is for [label.Files.Undo].
func (s *Sample) Record(t *Task, rater, typed, note string) (receipt string, err error) {
	l, err := t.label(s.files, rater, typed, note)
	if err == nil {
		err = s.files.CheckSettled(l)
	}
	if err != nil {
		return "", err
	}
	return s.files.Append(l)
}

func (t *Task) label(files *label.Files, rater, typed, note string) (*label.Label, error) {
	rater = strings.TrimSpace(rater)
	if rater == "" {
		return nil, problem.Errorf("a label needs its rater's name, so that two people's are kept apart")
	}
	verdict, err := files.Parse(&t.Subject, typed)
	return &label.Label{
		Subject: t.Subject,
		Verdict: verdict,
		Rater:   rater,
		Note:    strings.TrimSpace(note),
		Origin:  t.Origin,
		Run:     t.Run,
	}, err
}

// Labels holds what people have said of answers, by [label.Subject.ID].
type Labels map[string]*label.Item

// ReadLabels reads the labels that can count for a sample.
func ReadLabels(files *label.Files) (Labels, error) {
	items, err := files.Items(label.Blind()...)
	labels := make(Labels, len(items))
	for _, it := range items {
		labels[it.ID()] = it
	}
	return labels, err
}

// of returns a task's item. One that was labelled only outside this run's samples does not count yet.
func (ls Labels) of(t *Task) *label.Item {
	if it := ls[t.id]; it != nil && slices.Contains(it.Runs, t.Run) {
		return it
	}
	return nil
}

// By returns a rater's label of a task, or nil. A choice names the answers as the task does.
func (ls Labels) By(t *Task, rater string) *label.Label {
	it := ls.of(t)
	if it == nil || it.By(rater) == nil || !it.WasRatedIn(t.Run, rater) {
		return nil
	}
	return it.By(rater).About(&t.Subject)
}

// Next returns the position of the first task from this one on, and then from the start, that a rater
// has not labelled. It is -1 if there is none.
func (s *Sample) Next(ls Labels, rater string, from int) int {
	for i := range s.Tasks {
		if at := (from + i) % len(s.Tasks); ls.By(s.Tasks[at], rater) == nil {
			return at
		}
	}
	return -1
}

// Progress says how far the labelling of a sample has come. It holds no verdict.
type Progress struct {
	Name string `json:"sample"`
	File string `json:"file"`
	// Answers counts answers, or pairs; Tasks, the labels that each rater is to give.
	Answers  int      `json:"answers"`
	Pairs    bool     `json:"pairs"`
	Tasks    int      `json:"tasks"`
	Criteria []string `json:"criteria"`
	// Raters holds the number of labels that each has given.
	Raters map[string]int `json:"raters"`
	// Differences counts the tasks on which raters differ and that nobody has settled.
	Differences int `json:"differences"`
}

// Progress counts the sample's labels.
func (s *Sample) Progress(ls Labels) *Progress {
	p := &Progress{
		Name:    s.Name,
		File:    s.Path,
		Answers: len(s.cases()),
		Pairs:   s.Tasks[0].IsPair(),
		Tasks:   len(s.Tasks),
		Raters:  map[string]int{},
	}
	spelt := map[string]string{}
	for _, t := range s.Tasks {
		if !slices.Contains(p.Criteria, t.Criterion) {
			p.Criteria = append(p.Criteria, t.Criterion)
		}
		it := ls.of(t)
		if it == nil {
			continue
		}
		if it.Disputed() {
			p.Differences++
		}
		for _, l := range it.Labels {
			if !it.WasRatedIn(t.Run, l.Rater) {
				continue
			}
			name := strings.ToLower(l.Rater)
			spelt[name] = cmp.Or(spelt[name], l.Rater, "(no name)")
			p.Raters[spelt[name]]++
		}
	}
	slices.Sort(p.Criteria)
	return p
}

// Noun is what the sample counts.
func (p *Progress) Noun() string {
	if p.Pairs {
		return "pair"
	}
	return "answer"
}
