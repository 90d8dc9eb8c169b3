package call

import (
	"net/url"
	"strings"
	"testing"
)

func TestRedaction(t *testing.T) {
	env := map[string]string{
		"HOST":     "models.example",
		"PORT":     "8080",
		"GATEWAY":  "a1b2c3d4e5f6a7b8",
		"MY_TOKEN": "opensesame",
	}
	var s Secrets
	address, err := s.Expand(
		"http://ann:hunter2hunter2@${HOST}:${PORT}/${GATEWAY}/${MY_TOKEN}?api-version=2024-10-21&sig=ab%2Fcd%2Befgh",
		func(name string) string { return env[name] },
	)
	if err != nil {
		t.Fatal(err)
	}
	u, err := url.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	s.AddURL(u)
	s.Add("ollama")
	s.Add("not-needed")
	for _, value := range []string{"a1b2c3d4e5f6a7b8", "opensesame", "hunter2hunter2", "ab%2Fcd%2Befgh", "ab/cd+efgh", `ab\/cd+efgh`} {
		if s.Redact(value) != Mask || s.RedactError(value) != Mask {
			t.Errorf("%s stays", value)
		}
	}
	for _, value := range []string{"2024-10-21", "ollama", "not-needed"} {
		if s.Redact(value) != value || s.RedactError(value) != Mask {
			t.Errorf("%s should leave errors only", value)
		}
	}
	if text := "models.example:8080"; s.RedactError(text) != text {
		t.Errorf("%s became %s", text, s.RedactError(text))
	}
}

func TestExpand(t *testing.T) {
	var s Secrets
	getenv := func(name string) string { return map[string]string{"A": "${B}"}[name] }
	if got, err := s.Expand("$A ${A}", getenv); got != "$A ${B}" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := s.Expand("${B}", getenv); err == nil || !strings.Contains(err.Error(), "B is not set") {
		t.Errorf("got %v", err)
	}
}

func TestMaskURL(t *testing.T) {
	for written, want := range map[string]string{
		"":                                   "",
		"${URL}/v1?key=${KEY}":               "${URL}/v1?key=${KEY}",
		"http://${U}:${P}@h/v1":              "http://${U}:${P}@h/v1",
		"http://u:p@ss@h:${PORT}/v1/@cf":     "http://[redacted]@h:${PORT}/v1/@cf",
		"http://h/v1?k=s&bare&api-version=1": "http://h/v1?k=[redacted]&[redacted]&api-version=1",
	} {
		if got := MaskURL(written); got != want {
			t.Errorf("%s gives %s, want %s", written, got, want)
		}
	}
}
