package judge

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/shape"
	"github.com/gavel-eval/gavel/internal/text"
)

// A question is one thing to ask a judge.
type question struct {
	// cachedAs, if set, stands for the prompt in the key of the verdict.
	cachedAs string

	system, prompt string
	// files go with the prompt.
	files []eval.File
	// material is the data in the prompt, from which a reply might quote a verdict.
	material string
	schema   []byte
	verdicts []string
	// meanings, if set, has the words that the prompt asks for in their place.
	meanings map[string]string
	// isBrief asks for the verdict as one token.
	isBrief bool
	// asks says that the prompt ends with a question, so that the verdict is a yes or a no.
	asks bool
}

// A vote is one member's reply to a question. Its grade has an outcome only if that is an error,
// and then there is no verdict.
type vote struct {
	verdict string
	grade   eval.Grade
	chances map[string]float64
	prompt  string
	// unanswered is the error of a call that a server or the user's function failed.
	unanswered error
}

// ask puts a question to one member, unless the reply is in the cache or on its way.
// An error means that the run cannot go on.
func (j *Judge) ask(ctx context.Context, m panelist, q *question) (vote, error) {
	if client, ok := m.Model.(*llm.Client); ok && client.IsBatched() {
		call.AwaitBatch(ctx)
	}
	v, err := j.askShared(ctx, m, q)
	if v.unanswered != nil { // also in a task that only waited for another's call
		call.NoteUnanswered(ctx, v.unanswered)
	}
	return v, err
}

func (j *Judge) askShared(ctx context.Context, m panelist, q *question) (vote, error) {
	if j.cache == nil {
		return m.call(ctx, q)
	}
	key := eval.Fingerprint(m.Identity, m.key, q.system, cmp.Or(q.cachedAs, q.prompt), string(q.schema))
	if q.files != nil {
		key = eval.Fingerprint(append(hashesOf(q.files), key)...)
	}
	for {
		led := false
		result, err, _ := j.flights.Do(key, func() (any, error) {
			led = true
			if m.Identity == "" {
				return m.call(ctx, q)
			}
			return j.askOnce(ctx, m, q, key)
		})
		v := result.(vote)
		switch {
		case led || eval.IsStop(err):
			return v, err
		case err == nil:
			v.grade.Usage, v.grade.LatencyMS, v.grade.Cached = nil, 0, v.verdict != ""
			return v, nil
		case ctx.Err() != nil:
			return vote{}, ctx.Err()
		}
		// The caller that led was cancelled, and this one was not.
	}
}

// cached is a cache entry. It holds the raw reply, which is read again on each use.
type cached struct {
	Reply   string             `json:"reply"`
	Model   string             `json:"model,omitempty"`
	Chances map[string]float64 `json:"chances,omitempty"`
}

func (j *Judge) askOnce(ctx context.Context, m panelist, q *question, key string) (vote, error) {
	value, ok, err := j.cache.Verdict(ctx, key)
	if ctx.Err() != nil {
		return vote{}, ctx.Err()
	}
	if err != nil {
		return vote{}, eval.Stop(fmt.Errorf("reading the verdict cache: %w", err))
	}
	var entry cached
	if ok && json.Unmarshal(value, &entry) == nil {
		v, err := m.read(q, &llm.Reply{Text: entry.Reply, Model: entry.Model, Chances: entry.Chances, Finish: llm.Done})
		if err == nil {
			v.grade.Cached = true
			return v, nil
		}
	}
	v, err := m.call(ctx, q)
	if err != nil || v.verdict == "" {
		return v, err
	}
	value, err = json.Marshal(cached{v.grade.Reply, v.grade.Model, v.chances})
	if err == nil {
		err = j.cache.SaveVerdict(context.WithoutCancel(ctx), key, value) // it is paid for
	}
	if err != nil {
		return vote{}, eval.Stop(fmt.Errorf("writing the verdict cache: %w", err))
	}
	return v, nil
}

// call asks the model, and once more if the reply is unreadable.
func (m panelist) call(ctx context.Context, q *question) (vote, error) {
	var (
		v       vote
		usage   *eval.Usage
		latency float64
	)
	for _, attempt := range []string{"", "retry"} {
		request := &llm.Request{
			System:   q.system,
			Messages: []eval.Message{{Role: eval.User, Content: q.prompt, Attachments: q.files}},
			Schema:   q.schema,
			Steady:   true,
			Chances:  q.isBrief,
			Key:      strings.TrimSpace(m.key + " " + attempt),
		}
		if q.isBrief && attempt == "" { // a model that reasons first gets its room on the second try
			request.MaxTokens = 1
		}
		if attempt != "" {
			request.Afterword = q.reminder()
		}
		reply, err := m.Model.Complete(ctx, request)
		if eval.IsStop(err) {
			return vote{}, err
		}
		if err != nil && ctx.Err() != nil {
			return vote{}, ctx.Err()
		}
		if err != nil {
			v.grade.Outcome = eval.Error
			v.grade.Explanation = strings.TrimSpace(v.grade.Explanation + " The judge gave no reply: " + err.Error())
			if _, isClient := m.Model.(*llm.Client); !isClient || call.IsServerFault(err) {
				v.unanswered = err
			}
			break
		}
		if usage == nil {
			usage = new(eval.Usage)
		}
		usage.Add(&reply.Usage)
		latency += reply.LatencyMS
		v, err = m.read(q, reply)
		if err == nil {
			break
		}
		v.grade.Outcome, v.grade.Explanation = eval.Error, fmt.Sprintf("The judge's reply is unreadable: %v.", err)
	}
	v.grade.Usage, v.grade.LatencyMS = usage, latency
	return v, nil
}

// words returns the verdicts as the prompt names them.
func (q *question) words() []string {
	if len(q.meanings) > 0 {
		return slices.Sorted(maps.Keys(q.meanings))
	}
	if q.asks {
		return askWords
	}
	return q.verdicts
}

// reminder is added to a question that is asked again, since at temperature 0 the same words get the same reply.
// It does not quote that reply, which may repeat an instruction from the answer.
func (q *question) reminder() string {
	const lead = "An earlier reply to this could not be read. "
	choices := strings.Join(q.words(), ", ")
	if q.isBrief {
		return lead + "Reply with nothing but one of these: " + choices + "."
	}
	return lead + "Keep exactly to the form that was asked for, and be brief. In JSON, put no quotation marks inside a " +
		"string. Give one verdict, which is one of these: " + choices + "."
}

func (m Member) read(q *question, reply *llm.Reply) (vote, error) {
	words := q.words()
	if q.asks { // a function judge may say pass or fail, whatever it is asked
		words = append(slices.Clone(withoutUnknown(words)), q.verdicts...)
	}
	r, err := readReply(reply, words, q.material)
	if said := *reply; err != nil && (q.isBrief || len(q.meanings) > 0) {
		said.Text = shape.WithoutThinking(&eval.Answer{Text: reply.Text}).Text
		// "No doubt it is rude" starts with a verdict, and gives none.
		if word, ok := readWord(&said, words); ok && (q.isBrief || len(text.Words(said.Text)) == 1) {
			r, err = word, nil
		}
	}
	if q.asks {
		r.verdict = cmp.Or(answersToAsk[r.verdict], r.verdict)
	}
	var ownWord string
	if meaning := q.meanings[r.verdict]; meaning != "" {
		ownWord, r.verdict = r.verdict, meaning
	}
	if m.mayOnlyScore {
		r, err = withScore(r, err, reply.Text, q.verdicts)
	}
	grade := eval.Grade{
		Score:       r.score,
		Word:        ownWord,
		Explanation: r.explanation,
		Flags:       m.inventions(r, q),
		Reply:       reply.Text,
		Model:       reply.Model,
	}
	return vote{verdict: r.verdict, grade: grade, chances: reply.Chances}, err
}

// withScore adds the score in a function's reply to what was read of it. With no verdict, the score decides.
func withScore(r reading, unread error, reply string, verdicts []string) (reading, error) {
	score := gjson.Get(reply, "score")
	if score.Type != gjson.Number || !shape.IsJSON(reply) {
		return r, unread
	}
	if shape.ReportsFailure(gjson.Parse(reply)) {
		return r, errors.New("it reports an error")
	}
	isChance := score.Num >= 0 && score.Num <= 1
	switch {
	case gjson.Get(reply, "verdict").Exists() && (unread != nil || !isChance):
		return r, unread
	case unread == nil:
	case !isChance:
		return r, fmt.Errorf("its score is %s, and must be from 0 to 1", score.Raw)
	case !slices.Contains(verdicts, string(eval.Pass)):
		return r, errors.New("it has a score, and a scale needs a level as its verdict")
	case score.Num >= 0.5:
		r = reading{verdict: string(eval.Pass), explanation: gjson.Get(reply, "explanation").Str}
	default:
		r = reading{verdict: string(eval.Fail), explanation: gjson.Get(reply, "explanation").Str}
	}
	r.score, r.explanation = &score.Num, cmp.Or(r.explanation, "The judge gave it a score of "+score.Raw+".")
	return r, nil
}
