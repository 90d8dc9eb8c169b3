package call

import (
	"fmt"
	"net/http"

	"golang.org/x/net/http/httpguts"
)

// ExpandHeaders fills in the variables of the user's headers, and keeps their values secret.
func (s *Secrets) ExpandHeaders(written map[string]string, getenv func(string) string) (http.Header, error) {
	header := http.Header{}
	for name, template := range written {
		value, err := s.Expand(template, getenv)
		if err != nil {
			return nil, fmt.Errorf("headers: %w", err)
		}
		if !httpguts.ValidHeaderFieldValue(value) {
			return nil, fmt.Errorf("headers: the value of %s holds a line break; set it again", name)
		}
		s.AddHeader(name, value)
		s.AddSetting(value)
		s.AddVariables(template, getenv)
		header.Set(name, value)
	}
	return header, nil
}
