package suite

import (
	"bytes"
	"encoding/json"
	"iter"

	"github.com/gavel-eval/gavel/internal/dataset"
	"github.com/gavel-eval/gavel/internal/problem"
)

// inMemory is the file name in the place of a case from [Config.InMemory]. The line is the case's number.
const inMemory = "Suite.Cases"

// memoryRows reads [Config.InMemory] as rows, so that such cases are validated and named like any.
func (s *Suite) memoryRows() iter.Seq2[*dataset.Row, error] {
	return func(yield func(*dataset.Row, error) bool) {
		var lines bytes.Buffer
		for i := range s.InMemory {
			if err := json.NewEncoder(&lines).Encode(&s.InMemory[i]); err != nil {
				yield(
					nil,
					problem.Place{File: inMemory, Line: i + 1}.Errorf("cannot be stored: %w; give it only what JSON can hold", err),
				)
				return
			}
		}
		if reader, err := dataset.NewReader(s.Dir, dataset.Config{}); err != nil {
			yield(nil, err)
		} else {
			reader.NeedsFiles = true
			reader.ReadStream(&lines, inMemory)(yield)
		}
	}
}
