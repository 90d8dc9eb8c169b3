package gavel_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/gavel-eval/gavel"
	"github.com/gavel-eval/gavel/eval"
)

// bot stands in for your app.
func bot(_ context.Context, question string) (string, error) {
	if strings.Contains(question, "Norway") {
		return "We ship within the EU only.", nil
	}
	return "I don't know!", nil
}

// scratch returns options that keep an example's run out of .gavel, and how to remove it.
func scratch() (gavel.Options, func()) {
	dir, err := os.MkdirTemp("", "gavel")
	if err != nil {
		log.Fatal(err)
	}
	return gavel.Options{DB: filepath.Join(dir, "gavel.db")}, func() { _ = os.RemoveAll(dir) }
}

// A suite written in Go, with a function as its target.
func Example() {
	suite := &gavel.Suite{
		Target: gavel.Text(bot),
		Checks: []gavel.Check{{Builtin: "max_length: 200"}},
		Cases: []eval.Case{
			{ID: "norway", Input: eval.Ask("Do you ship to Norway?"), Expected: &eval.Expected{MustMention: []string{"EU"}}},
			{ID: "returns", Input: eval.Ask("Can I return a lamp?"), Expected: &eval.Expected{MustMention: []string{"30 days"}}},
		},
	}
	options, remove := scratch()
	defer remove()

	result, err := suite.Run(context.Background(), options)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Decision, result.Total.Pass, "of", result.Total.Trials, result.Rules[0].Failed)
	// Output: fail 1 of 2 [returns]
}

// A suite file, with a target and a further check in Go.
func ExampleLoad() {
	suite, err := gavel.Load("testdata/gavel.yaml")
	if err != nil {
		log.Fatal(err)
	}
	suite.Target = gavel.Text(bot)
	suite.Checks = []gavel.Check{
		{Name: "calm", Func: func(_ context.Context, _ *eval.Case, a *eval.Answer) ([]string, error) {
			if strings.Contains(a.Text, "!") {
				return []string{"It exclaims."}, nil
			}
			return nil, nil
		}},
	}
	options, remove := scratch()
	defer remove()

	result, err := suite.Run(context.Background(), options)
	if err != nil {
		log.Fatal(err)
	}
	for _, rule := range result.Rules {
		fmt.Println(rule.Bucket, rule.Status, rule.Failed)
	}
	// Output:
	// delivery pass []
	// returns fail [lamp]
}

// A function as the judge, and the grades that it gave.
func ExampleJudge() {
	suite := &gavel.Suite{
		Target:   gavel.Text(bot),
		Cases:    []eval.Case{{ID: "norway", Input: eval.Ask("Do you ship to Norway?")}},
		Criteria: map[string]gavel.Criterion{"names_area": {Pass: "Names where the shop delivers.", Fail: "Names no area."}},
		Judge: gavel.Judge{Version: "1", Func: func(_ context.Context, prompt string) (string, error) {
			// Send the prompt to your model, and return its reply.
			return `{"explanation": "It names the EU.", "verdict": "pass"}`, nil
		}},
	}
	options, remove := scratch()
	defer remove()

	ctx := context.Background()
	result, err := suite.Run(ctx, options)
	if err != nil {
		log.Fatal(err)
	}
	for trial, err := range result.Trials(ctx) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(trial.CaseID, trial.Outcome, trial.Grade("names_area").Explanation)
	}
	// Output: norway pass It names the EU.
}
