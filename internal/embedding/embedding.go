// Package embedding turns texts into vectors, by the suite's embedding model, and compares them.
package embedding

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/singleflight"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/llm/provider"
	"github.com/gavel-eval/gavel/internal/script"
	"github.com/gavel-eval/gavel/internal/text"
)

// Config is the suite's embedding model: one behind an API, or a local one.
type Config struct {
	llm.Config
	Local       string            `yaml:"local" doc:"A sentence-transformers model on Hugging Face, or its folder, to run in Python."`
	Interpreter []string          `yaml:"interpreter" doc:"The command that starts Python, for a local model."`
	Env         map[string]string `yaml:"env" doc:"Variables to add to Python's environment, for a local model."`
}

func (c *Config) source() script.Source {
	return script.Source{Python: "pytest_gavel.embedder:embed", Interpreter: c.Interpreter, Env: c.Env}
}

// Fingerprint changes with the model and its parameters.
func (c *Config) Fingerprint() string { return eval.Fingerprint(c.Info().Fingerprint, c.Local) }

// Validate checks the settings, without the environment or the network.
func (c *Config) Validate(dir string) error {
	switch {
	case c.Local == "":
		return provider.ValidateEmbeddings(c.Config)
	case c.Model != "":
		return errors.New("the embedder has both model and local; keep one")
	}
	return cmp.Or(c.ValidateDeclared(), c.source().Validate(dir))
}

// A Cache keeps vectors beside the judge's verdicts.
type Cache interface {
	Verdict(ctx context.Context, key string) (value []byte, ok bool, err error)
	SaveVerdict(ctx context.Context, key string, value []byte) error
}

// An Embedder gets each text's vector once.
type Embedder struct {
	model    llm.Model
	identity string
	cache    Cache // may be nil
	flights  singleflight.Group
}

// localVectors changes with the way in which Python makes a vector, so that cached ones are not mixed with fresh ones.
const localVectors = "the model's own pooling"

// Open connects to the model, and makes no call. dir is the suite's folder. With a nil cache, every vector is fresh.
func Open(session *llm.Session, cfg *Config, dir string, cache Cache) (_ *Embedder, err error) {
	e := &Embedder{identity: eval.Fingerprint(cfg.Fingerprint(), localVectors), cache: cache}
	var many llm.Model
	switch {
	case session.Replaying():
	case cfg.Local != "":
		many, err = cfg.openLocal(session, dir)
	default:
		var client *llm.Client
		client, err = provider.OpenEmbeddings(session, cfg.Config)
		if err == nil {
			many, e.identity = client, client.Identity()
		}
	}
	// Each text is recorded by itself, since which of them share a call is a matter of timing.
	e.model = session.Recorded(
		llm.Config{Model: cmp.Or(cfg.Model, cfg.Local), Params: cfg.Params},
		"",
		llm.Coalescing(many),
	)
	return e, err
}

func (c *Config) openLocal(session *llm.Session, dir string) (llm.Model, error) {
	f, err := c.source().JoinLocalModel(session.Session, "embedder", c.Config, dir, "texts", "model")
	return llm.ModelFunc(func(ctx context.Context, req *llm.Request) (*llm.Reply, error) {
		result, err := f.Call(ctx, script.Args{"texts": req.Embed, "model": c.Local})
		if err != nil {
			return nil, err
		}
		reply := &llm.Reply{Finish: llm.Done, Usage: eval.Usage{Calls: 1}}
		return reply, json.Unmarshal([]byte(result.JSON), &reply.Vectors)
	}), err
}

// Embed returns a vector for each text, and what was paid for them, which may be nil.
func (e *Embedder) Embed(ctx context.Context, texts ...string) ([][]float32, *eval.Usage, error) {
	vectors, paid, err := e.embed(ctx, texts...)
	if err != nil || !isOneVector(texts, vectors) {
		return vectors, paid, err
	}
	// A working model may not tell two texts apart either, if they differ only in accents or beyond its limit.
	other, more, err := e.embed(ctx, unrelated)
	if more != nil {
		more.Add(paid)
	}
	if err == nil && slices.Equal(other[0], vectors[0]) {
		err = errors.New("the embedder gives the same vector for every text; check its model and its server")
	}
	return vectors, cmp.Or(more, paid), err
}

const unrelated = "Seven herons stood in the shallow river at dawn."

// isOneVector reports whether different texts all have the same vector.
func isOneVector(texts []string, vectors [][]float32) bool {
	return !slices.ContainsFunc(vectors, func(v []float32) bool { return !slices.Equal(v, vectors[0]) }) &&
		slices.ContainsFunc(texts, func(s string) bool { return text.Fold(s) != text.Fold(texts[0]) })
}

func (e *Embedder) embed(ctx context.Context, texts ...string) (vectors [][]float32, paid *eval.Usage, err error) {
	vectors = make([][]float32, len(texts))
	usages := make([]*eval.Usage, len(texts))
	var group errgroup.Group
	for i, s := range texts {
		group.Go(func() error {
			key := eval.Fingerprint("vector", e.identity, s)
			packed, err, _ := e.flights.Do(key, func() (packed any, err error) {
				packed, usages[i], err = e.packedVector(ctx, key, s)
				return packed, err
			})
			vectors[i] = llm.UnpackVector(packed.(string))
			return err
		})
	}
	err = group.Wait()
	for _, usage := range usages {
		if usage != nil {
			paid = cmp.Or(paid, new(eval.Usage))
			paid.Add(usage)
		}
	}
	return vectors, paid, err
}

func (e *Embedder) packedVector(ctx context.Context, key, s string) (string, *eval.Usage, error) {
	if e.cache != nil {
		if packed, ok, err := e.cache.Verdict(ctx, key); ok || err != nil {
			return string(packed), nil, eval.Stop(err)
		}
	}
	reply, err := e.model.Complete(ctx, &llm.Request{Messages: eval.Ask(s)})
	if err != nil {
		return "", nil, err
	}
	if e.cache != nil {
		err = eval.Stop(e.cache.SaveVerdict(context.WithoutCancel(ctx), key, []byte(reply.Text))) // it is paid for
	}
	return reply.Text, &reply.Usage, err
}

// Cosine is NaN for vectors of different sizes, or of no length.
func Cosine(a, b []float32) float64 {
	if len(a) != len(b) {
		return math.NaN()
	}
	var ab, aa, bb float64
	for i := range a {
		x, y := float64(a[i]), float64(b[i])
		ab, aa, bb = ab+x*y, aa+x*x, bb+y*y
	}
	return ab / math.Sqrt(aa*bb)
}
