// Api runs gavel.yaml through the Go API, with a function that returns answer.txt as the app, and
// then reads every trial back. It fails unless the run passes.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/gavel-eval/gavel"
	"github.com/gavel-eval/gavel/eval"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	data, err := os.ReadFile("answer.txt")
	if err != nil {
		return err
	}
	suite, err := gavel.Load(".")
	if err != nil {
		return err
	}
	answer := string(data)
	suite.Target = gavel.Text(func(context.Context, string) (string, error) { return answer, nil })
	result, err := suite.Run(ctx, gavel.Options{})
	if err != nil {
		return err
	}
	if result.Decision != eval.Passed {
		return fmt.Errorf("the run did not pass:\n%s", result)
	}
	for _, err := range result.Trials(ctx) {
		if err != nil {
			return err
		}
	}
	return nil
}
