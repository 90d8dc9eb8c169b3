package summary

import (
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/stats"
)

// A Field is the accuracy of one field of expected.fields, over the trials in which it was graded.
type Field struct {
	Cases  int `json:"cases"`
	Trials int `json:"trials"`
	Right  int `json:"right"`
	// Accuracy is the mean over cases of the case's share of right values.
	Accuracy float64        `json:"accuracy"`
	Interval stats.Interval `json:"interval"`
}

func (s *Summary) measureFields() {
	for i := range s.Cases {
		for name, own := range s.Cases[i].fields() {
			if s.Fields == nil {
				s.Fields = map[string]Field{}
			}
			f := s.Fields[name]
			f.Cases, f.Trials, f.Right = f.Cases+1, f.Trials+own.Trials, f.Right+own.Right
			f.Accuracy += float64(own.Right) / float64(own.Trials)
			s.Fields[name] = f
		}
	}
	for name, f := range s.Fields {
		f.Accuracy /= float64(f.Cases)
		f.Interval = stats.Wilson(f.Accuracy, float64(f.Cases))
		s.Fields[name] = f
	}
}

// fields counts a case's trials by field. It leaves out the holdout, whose fields' names are concealed.
func (c *Case) fields() (fields map[string]Field) {
	if c.Split == eval.Holdout {
		return nil
	}
	for _, r := range c.Results {
		for _, m := range r.Marks {
			for key, value := range m.Values {
				name, isField := strings.CutPrefix(key, eval.FieldValue)
				if !isField {
					continue
				}
				if fields == nil {
					fields = map[string]Field{}
				}
				fields[name] = Field{Trials: fields[name].Trials + 1, Right: fields[name].Right + int(value)}
			}
		}
	}
	return fields
}
